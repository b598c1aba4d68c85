from services.soulstore.keeper import Keeper
from tests.bench.waiting import until


async def test_a_turn_that_waits_for_a_record_does_not_crowd_out_the_writes(bot, held, monkeypatch):
    admin, write, read, reads = bot.deployment.admin, Keeper.write, Keeper.read, []

    async def held_write(*arguments):
        await held.wait()
        return await write(*arguments)

    async def counted_read(keeper, work, *arguments, **options):
        reads.append(work)
        return await read(keeper, work, *arguments, **options)

    monkeypatch.setattr(Keeper, "write", held_write)
    await bot.ask("? why is ice slippery")
    monkeypatch.setattr(Keeper, "read", counted_read)
    assert "can't reach my memory" in await bot.ask("? and snow")
    await until(lambda: not admin.xlen("soul.requests"), what="the finished turn to stop waiting")
    assert len(reads) < 10

    held.set()
    await bot.idle()
    await bot.ask("? and frost")
    assert "and snow" in bot.prompt
