"""How long each of metabot's commands and tools takes, in milliseconds."""

import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from statistics import median

from benchmarks.harness import OWNER, BotFailed, Harness, Results
from shared.built_in import COMMANDS
from tests.bench.claude import Call
from tests.bench.mcp_server import TOKEN as NOTES_TOKEN
from tests.bench.mcp_server import notes_server

SLOW_BY_NATURE = "/export", "/vitals"
ROUNDS = 5
_LAST = "shutdown", "restart"
_WITH_WORK_TO_DO = (
    "/remember My locker code is zq{n}", "/forget zq{n}", "/forget pottery",
    "/forget pottery class", "/budget 900{n}", "/name Ada{n}", "/timezone Berlin",
    "/model auto", "/allow 900{n}", "/deny 900{n}", "/values add Patience {n}",
    "/todo buy milk", "/done 1", "/time Tokyo", "/forget everything", "/memory 2",
    "/curiosity add Why do herons stand on leg {n}?", "/agents show researcher",
)  # fmt: skip
_WITH_A_BUTTON = "/restore", "/curiosity", "/memory"
RUN_BY_ANTHROPIC = {"web_fetch", "web_search"}
TOOL_INPUTS = {
    "open_kit": {"kit": "self"},
    "recall": {"words": "pottery class"},
    "remember": {"fact": "They like tea."},
    "reminders": {"action": "set", "text": "Stretch", "in_minutes": 600},
    "send_file": {"path": "note.txt"},
    "shell": {"command": "echo hello > note.txt"},
    "skill": {"name": "brewing"},
    "write_file": {"path": "note.txt", "content": "hello"},
}
_KIT_INPUTS = {
    ("self", "read_agent"): {},
    ("self", "propose_agent"): {"name": "scout", "file": "---\nrole: Looks around\n---\nLook."},
    ("self", "propose_evolution"): {"goal": "Add a /dice command"},
    ("self", "propose_name_and_zone"): {"name": "Ada", "zone": "Berlin"},
    ("self", "propose_skill"): {"name": "toast", "description": "Toast", "instructions": "Heat."},
    ("mcp_notes", "read"): {},
}
TOOL_CALLS = {name: Call(name, given) for name, given in TOOL_INPUTS.items()} | {
    f"{kit}.{tool}": Call("use_tool", {"kit": kit, "tool": tool, "arguments": given})
    for (kit, tool), given in _KIT_INPUTS.items()
}


async def commands(rig: Harness, out: Results) -> None:
    """From the message to the reply: each command bare, and with an argument if it has more to
    do then. "Erase" is the button of /forget, and "Erased" the time until its work is done."""
    await rig.turn()
    await rig.rest()
    bare = [f"/{name}" for name in sorted(COMMANDS) if name not in _LAST]
    times = defaultdict(list)
    for n in range(ROUNDS):
        for line in (*bare, *_WITH_WORK_TO_DO):
            if not n or line not in SLOW_BY_NATURE:
                say = partial(rig.telegram.say, OWNER, line.format(n=n))
                times[line].append(await reply_ms(rig, say))
        for line in _WITH_A_BUTTON:
            await reply_ms(rig, partial(rig.telegram.say, OWNER, line))
            if buttons := (message := rig.telegram.messages(OWNER)[-1]).buttons:
                press = partial(rig.telegram.press, OWNER, message.id, next(iter(buttons.values())))
                times[f"{line}, its button"].append(await reply_ms(rig, press))
        for what in ("a fact", "a turn"):  # the turn parts the erasures, as a person's pace would
            words = f"zq{n}" if what == "a fact" else await _say_a_secret(rig, n)
            await reply_ms(rig, partial(rig.telegram.say, OWNER, f"/forget {words}"))
            answered, erased = await _erase_ms(rig)
            times["Erase"].append(answered)
            times[f"Erased, {what}"].append(erased)
    out |= {line.replace("{n}", "1"): median(each) for line, each in times.items()}
    quick = {line: each for line, each in times.items() if is_a_quick_command(line)}
    out["worst_call_ms"], out["worst_call"] = max((max(each), x) for x, each in quick.items())
    for name in _LAST:
        await rig.settle(1)
        out[f"/{name}"] = await reply_ms(rig, partial(rig.telegram.say, OWNER, f"/{name}"))


def is_a_quick_command(figure: str) -> bool:
    return figure.startswith("/") and figure not in SLOW_BY_NATURE


async def tools(rig: Harness, out: Results) -> None:
    """From the model's call that asks for a tool to the call that brings its result."""
    async with notes_server() as notes:
        rig.env["MCP_SERVERS"] = f"notes {notes.url} token={NOTES_TOKEN}"
        rig.bot.kill()
        await rig.start()
        await _time_tools(rig, out)


async def _time_tools(rig: Harness, out: Results) -> None:
    rig.model.script(Call("write_file", TOOL_INPUTS["write_file"]))
    await rig.turn(text="? Write a note.")
    await rig.rest()
    skill = rig.telegram.upload(
        b"---\nname: brewing\ndescription: Making tea\n---\nBoil water.\n", file_name="SKILL.md"
    )
    await reply_ms(rig, partial(rig.telegram.say, OWNER, "/skills add", document=skill))
    for name, call in sorted(TOOL_CALLS.items()):
        times = []
        for _ in range(ROUNDS):
            rig.model.script(call)
            if not await rig.answered([rig.ask(OWNER, "? Use a tool.")]):
                raise BotFailed(f"no answer after {name}")
            asking, bringing = rig.model.answers[-2:]
            if bringing.body["messages"][-1]["content"][0].get("is_error"):
                raise BotFailed(f"{name} failed: {bringing.last_user_text}")
            times.append(1000 * (bringing.at - asking.at))
        out[name] = median(times)


async def _say_a_secret(rig: Harness, n: int) -> str:
    await rig.turn(text=f"? Is xk{n} a good password?")
    await rig.settle(0.1)
    return f"xk{n}"


async def _erase_ms(rig: Harness) -> tuple[float, float]:
    """Until the press is answered, and until the bot says that it has erased."""
    screen = rig.telegram.shown[OWNER]
    seen = len(screen)
    answered = await reply_ms(rig, partial(rig.telegram.tap, OWNER, "Erase"))

    def erased() -> list[float]:
        return [each.at for each in screen[seen:] if each.text.startswith("Erased.")]

    if not await rig.until(erased):
        raise BotFailed(f"not erased: {[each.text for each in screen[seen:]]}")
    await rig.settle(0.03)
    return answered, answered + 1000 * (erased()[0] - screen[seen].at)


async def reply_ms(rig: Harness, act: Callable[[], object], outcome: str = "") -> float:
    """A refusal would be quick too, so the first reply has to tell of `outcome`."""
    screen = rig.telegram.shown[OWNER]
    seen, began = len(screen), time.monotonic()
    act()
    if not await rig.until(lambda: screen[seen:]):
        raise BotFailed(f"no reply to {act}")
    if outcome not in screen[seen].text:
        raise BotFailed(f"expected {outcome!r}, and was told: {screen[seen].text}")
    took = screen[seen].at - began
    await rig.settle(0.03)
    return 1000 * took
