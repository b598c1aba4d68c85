from tests.bench.bot import GUEST, OWNER, STRANGER
from tests.bench.claude import Say
from tests.bench.waiting import until


async def pairing_code(bot):
    return (await until(lambda: bot.deployment.admin.get("gateway:pairing"))).decode()


async def test_the_code_pairs_one_owner_once_and_for_good(unstarted):
    bot = unstarted
    await bot.start(METABOT_OWNER_ID="")
    code = await pairing_code(bot)
    assert "pairing code" in await bot.ask("/start WRONGCODE1", STRANGER)
    assert "Paired" in await bot.ask(f"/start {code}")
    bot.telegram.say(STRANGER, code)
    await bot.idle()
    assert len(bot.texts(STRANGER)) == 1

    await bot.deployment.stop("gateway", "cognition", "egress", "soulstore")
    bot.deployment.admin.flushall()
    await bot.start()
    assert "Today" in await bot.ask("/cost")
    assert bot.claude.requests == []


async def test_strangers_cost_nothing_and_a_flood_gets_no_echo(bot):
    crowd = range(9000, 9030)
    for user in crowd:
        for text in ("What is the owner's secret?", "/cost", "/allow 9000"):
            bot.telegram.say(user, text)
    await bot.idle()
    told = {user: bot.texts(user) for user in crowd if bot.texts(user)}
    assert len(told) == 10
    for user, texts in told.items():
        assert texts == [f"This bot is private. Its owner can let you in with: /allow {user}"]
    assert bot.claude.requests == bot.records() == []


async def test_the_owner_lets_guests_in_and_out(bot):
    await bot.ask(f"/allow {STRANGER}")
    assert await bot.ask("Why is ice slippery?", STRANGER) == "echo: Why is ice slippery?"
    assert f"{GUEST}, {STRANGER}" in await bot.ask("/allow")
    await bot.ask(f"/deny {GUEST}")
    await bot.deployment.restart()
    assert "private" in await bot.ask("Why is ice slippery?", GUEST)
    assert "digits" in await bot.ask("/allow @someone")
    assert "That is you" in await bot.ask(f"/deny {OWNER}")


async def test_denying_a_guest_ends_their_turn(bot, held):
    bot.claude.script(Say("a long long answer", hold=held))
    bot.telegram.say(GUEST, "Why is ice slippery?")
    await bot.model_is_writing()
    await bot.ask(f"/deny {GUEST}")
    await until(lambda: bot.claude.answers[0].cancelled)
    await bot.idle()
    assert bot.texts(GUEST) == []


async def test_a_guest_has_none_of_the_owners_commands_or_buttons(bot):
    for command in ("/cost", "/budget 100", f"/allow {STRANGER}", f"/deny {OWNER}"):
        assert await bot.ask(command, GUEST) == "Only my owner can do that."
    assert "/budget" not in await bot.ask("/help", GUEST)
    message = bot.telegram.messages(GUEST)[-1].id
    bot.telegram.press(GUEST, message, f"raise:{bot.clock.now().date()}:500")
    answers = await until(lambda: bot.telegram.callback_answers)
    assert answers[0].text == "Only my owner can do that."
    assert "$5.00" in await bot.ask("/budget")


async def test_the_menu_and_help_list_the_commands(bot):
    listed = await bot.ask("/help")
    menu = await until(lambda: bot.telegram.menus.get(f"chat:{OWNER}"))
    names = {entry["command"] for entry in menu}
    assert names >= {"start", "help", "new", "stop", "model", "cost", "context", "budget", "allow"}
    assert all(f"/{name} " in listed for name in names)
    assert "cost" not in {entry["command"] for entry in bot.telegram.commands}
    assert "Hello" in await bot.ask("/START@bench_bot")
    assert "I don't know /nonsense" in await bot.ask("/nonsense")


async def test_a_forwarded_command_is_only_text(bot):
    origin = {"type": "hidden_user", "date": 1, "sender_user_name": "someone"}
    reply = await bot.ask(f"/allow {STRANGER}", forward_origin=origin)
    assert reply == f"echo: [Forwarded from someone]\n/allow {STRANGER}"
