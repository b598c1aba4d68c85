"""Skills: added, listed, loaded, run, drafted and removed."""

import io
from datetime import timedelta
from zipfile import ZipFile

from services.soulstore.skills import package, store
from shared.messages.base import Chat, Person
from shared.messages.skills import Reading, ReadSkill
from shared.streams import COGNITION, SOUL_REQUESTS
from shared.tickets import Ticket, new_id, ticket_key
from shared.transit import zipped
from tests.bench.bot import GUEST, OWNER
from tests.bench.claude_steps import Call, Say
from tests.bench.souls import open_soul
from tests.bench.waiting import until

STEPS = "".join(f"Step {number}: wait for the water.\n" for number in range(1500))
TEA = f"---\nname: tea\ndescription: Brew tea. Use when: thirsty\n---\n{STEPS}"
FILES = {
    "SKILL.md": TEA.encode(),
    "scripts/weigh.py": b"print(len(open('assets/.leaf', 'rb').read()), 'grams')",
    "assets/.leaf": bytes(range(256)),
    "references/green.md": b"Use water at 80 degrees.",
}


async def results(bot, *calls):
    """What the model is told of each call, in a turn of the owner's."""
    bot.claude.script(*calls, Say(end := f"Done {new_id()}."))
    bot.telegram.say(OWNER, "? Please see to it")
    await bot.hears(end)
    return [request.last_user_text for request in bot.claude.answers[-len(calls) :]]


def sent(bot, content):
    return bot.telegram.upload(content, file_name="skill")


def tools(bot):
    return [tool["name"] for tool in bot.claude.answers[-1].body["tools"]]


def draft(instructions, **more):
    arguments = {"name": "Herons", "description": "Count: herons", "instructions": instructions}
    call = {"kit": "self", "tool": "propose_skill", "arguments": arguments | more}
    return Call("use_tool", call)


async def test_a_skill_is_loaded_and_run_for_the_owner_alone(guarded):
    bot = guarded
    await bot.ask("? Why is ice slippery?")
    assert "skill" not in tools(bot)
    with open_soul(bot.soul, bot.clock) as soul:
        store.add(soul, package.unpack(zipped(FILES)), replace=False)
    await bot.pulses()

    first, second, reference, binary, missing, search, ran = await results(
        bot,
        Call("skill", {"name": "tea"}),
        Call("skill", {"name": "tea", "part": 2}),
        Call("skill", {"name": "tea", "file": "references/green.md"}),
        Call("skill", {"name": "tea", "file": "assets/.leaf"}),
        Call("skill", {"name": "tea", "file": "../../identity.json"}),
        Call("skill", {"name": "something for the thirsty"}),
        Call("shell", {"command": "cd skills/tea && python scripts/weigh.py"}),
    )
    assert "# Skills\ntea: Brew tea. Use when: thirsty\n" in bot.claude.answers[-1].system
    assert first.partition("\n\n[Part 1 of 2")[0] + second == TEA
    assert "in the workspace, in skills/tea/" in first
    assert reference == "Use water at 80 degrees."
    assert "not UTF-8" in binary
    assert "no such file" in missing
    assert "tea: Brew" in search
    assert "256 grams" in ran

    await bot.ask("? Why is ice slippery?", GUEST)
    assert "Brew tea" not in bot.prompt
    assert "skill" not in tools(bot)
    assert await bot.ask("/skills", GUEST) == "Only my owner can do that."
    bus = (await bot.deployment.connect(COGNITION)).bus
    for person, chat in ((str(GUEST), GUEST), ("owner", -1001)):
        ticket = Ticket(
            id=new_id(),
            person=Person(id=person),
            chat=Chat(id=chat),
            purpose="chat",
            cap_usd=1,
            deadline=bot.clock.now() + timedelta(minutes=1),
        )
        bot.deployment.admin.set(ticket_key(ticket.id), ticket.model_dump_json())
        reading = await bus.ask(SOUL_REQUESTS, ReadSkill(ticket=ticket.id, name="tea"), Reading)
        assert (reading.text, reading.files) == ("", {})


async def test_the_owner_adds_shows_and_removes_a_skill_without_a_sandbox(bot):
    assert "no skills yet" in await bot.ask("/skills")
    assert "with the caption" in await bot.ask("/skills add")
    assert "should begin with front" in await bot.ask("/skills add", document=sent(bot, b"Steep."))
    assert "over 10 MB" in await bot.ask("/skills add", document=sent(bot, bytes(11 * 2**20)))
    assert "(1 file)" in await bot.ask("/skills add", document=sent(bot, TEA.encode()))
    archive = bot.telegram.say(OWNER, "/skills", document=sent(bot, zipped(FILES)))
    await bot.hears("tea: Brew tea.")
    assert "Replace it?" in await bot.ask("/skills add", reply_to=archive)
    assert not (bot.soul / "skills/tea/scripts").exists()
    assert await bot.tap("Replace") == "Saved the skill tea (4 files)."

    (loaded,) = await results(bot, Call("skill", {"name": "tea"}))
    assert "Step 1: wait" in loaded
    assert "but not run them" in loaded

    await bot.ask("/skills show tea")
    (document,) = await until(lambda: bot.telegram.documents(OWNER))
    with ZipFile(io.BytesIO(document.data)) as archive:
        assert {name: archive.read(f"tea/{name}") for name in FILES} == FILES

    assert "no such skill" in await bot.ask("/skills remove ../tea")
    await bot.ask("/skills remove tea")
    assert (bot.soul / "skills/tea").exists()
    assert await bot.tap("Remove") == "Removed the skill tea."
    assert not (bot.soul / "skills/tea").exists()


async def test_a_draft_is_shown_whole_and_saved_only_on_the_button(bot):
    saved = bot.soul / "skills/herons/SKILL.md"
    hidden, _ = await results(bot, draft("Count.\U000e0041"), draft("Ask Marisol."))
    assert "invisible" in hidden
    question = await bot.hears("Shall I save this skill as herons?")
    assert not saved.exists()
    assert await bot.tap("Save") == "Saved the skill herons (1 file)."
    assert question.endswith(saved.read_text().strip())
    assert "/skills remove herons" in await bot.ask("/forget Marisol")
    assert await bot.ask("/forget Marisol", GUEST) == "I hold nothing like that."

    taken, _ = await results(bot, draft("Guess."), draft(STEPS[:5000], replace=True))
    assert "There is a skill of that name" in taken
    await bot.hears("It replaces the instructions")
    (document,) = await until(lambda: bot.telegram.documents(OWNER))
    assert "Marisol" in saved.read_text()
    await bot.tap("Save")
    assert saved.read_bytes() == document.data
