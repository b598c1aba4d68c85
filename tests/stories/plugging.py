"""What the tests of plugins share."""

from services.sandbox.runner import Runner
from shared import built_in
from shared.messages.base import OWNER as THE_OWNER
from shared.messages.base import Chat, Person
from shared.messages.plugins import PLUGINS_KEY, Catalog
from shared.standing import STANDING_KEY, Posted, Standing
from shared.tickets import Ticket, new_id, ticket_key
from tests.bench.bot import OWNER
from tests.bench.waiting import until

HEAD = """\
import time
from typing import Annotated, Literal
from shared.plugin import Call, Refusal, command, tool
"""
COUNTER = f"""{HEAD}
@command("count", "Count up", for_guests=True)
def count(call):
    call.storage["n"] = call.storage.get("n", 0) + 1
    match call.text:
        case "raise":
            raise ValueError(f"said {{call.name}}")
        case "refuse":
            raise Refusal("No.")
        case "hang":
            time.sleep(60)
        case "fill":
            call.storage["junk"] = "x" * 70_000
    return str(call.storage["n"])

@tool("add", "Adds.", for_guests=True)
def add(call: Call, amount: Annotated[int, "how many"], copy: Literal["slow"] | None = None):
    call.storage["n"] = call.storage.get("n", 0) + amount
    time.sleep(60 if copy else 0)
    return str(call.storage["n"])

@command("private", "For the owner")
@tool("private", "For the owner.")
def private(call):
    return "secret"
"""


def saying(name, reply):
    return f"{HEAD}\n@command({name!r}, 'Says a thing')\ndef say(call):\n    return {reply!r}\n"


class Plugins:
    def __init__(self, bot):
        self.bot, self.admin, self.folder = bot, bot.deployment.admin, bot.deployment.home.plugins
        self.folder.mkdir(exist_ok=True)
        self.running, self.jobs = 0, 0

    def count_jobs(self, monkeypatch):
        run = Runner.run

        async def counted(runner, job):
            self.jobs += "host.py" in job.files
            self.running += 1
            try:
                return await run(runner, job)
            finally:
                self.running -= 1

        monkeypatch.setattr(Runner, "run", counted)

    def write(self, **files):
        for name, code in files.items():
            (self.folder / f"{name}.py").write_text(code)

    async def start(self, **files):
        self.write(**files)
        self.bot.telegram.say(OWNER, "/start")  # or Telegram would take no notice for them
        await self.bot.deployment.start("sandbox")
        await self.bot.start()
        await self.bot.idle()

    @property
    def commands(self):
        return {
            each.name for each in Catalog.model_validate_json(self.admin.get(PLUGINS_KEY)).commands
        }

    async def answers(self, text, reply):
        async def answered():
            return await self.bot.ask(text) == reply

        await until(answered, what=reply)

    def post(self, **standing):
        posted = Posted(standing=Standing(**standing), serial=new_id())
        self.admin.set(STANDING_KEY, posted.model_dump_json())

    def ticket(self, person=THE_OWNER):
        ticket = Ticket(
            id=new_id(),
            person=Person(id=person),
            chat=Chat(id=1),
            purpose="chat",
            cap_usd=0,
            deadline=self.bot.clock.now().replace(year=2100),
        )
        self.admin.set(ticket_key(ticket.id), ticket.model_dump_json())
        return ticket.id

    def notices(self):
        starts = ("I disabled", "I left out", "Your own", "The plugin counter hung")
        return [text for text in self.bot.texts() if text.startswith(starts)]


def tools_offered(bot):
    """Of the built-in ones, only the two that every turn has."""
    names = (tool["name"] for tool in bot.claude.answers[-1].body.get("tools", []))
    return [name for name in names if name not in built_in.TOOLS - {"remember", "recall"}]


def menu(bot, owner):
    menus = (m for scope, m in bot.telegram.menus.items() if (scope != "default") == owner)
    return [each["command"] for each in next(menus, [])]
