from tests.bench.bot import GUEST, OWNER
from tests.bench.claude import Say
from tests.bench.waiting import until


async def test_a_noisy_chat_has_one_place_in_the_queue_like_any_other(unstarted, held):
    bot = unstarted
    await bot.start(METABOT_TURNS_PER_WORKER="1")
    bot.claude.script(Say("One at a time, please.", hold=held))
    bot.telegram.say(GUEST, "? noise")
    await bot.model_is_writing()
    for number in range(60):
        bot.telegram.say(GUEST, f"? noise {number}")
    bot.telegram.say(OWNER, "? a quiet word")
    admin = bot.deployment.admin
    await until(lambda: not bot.telegram.pending and not admin.xlen("updates"))
    assert admin.xlen("turns") == 2

    held.set()
    await bot.hears("noise 59", GUEST)
    _, quiet, rest = (request.last_user_text for request in bot.claude.answers)
    assert quiet == "a quiet word"
    assert rest.split("\n\n") == [f"noise {number}" for number in range(60)]
