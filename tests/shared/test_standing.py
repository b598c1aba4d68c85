from shared.standing import STANDING_KEY, Posted, Standing
from shared.streams import GATEWAY
from shared.tasks import side_task
from tests.bench.waiting import until


async def test_listeners_hear_of_a_halt_that_was_over_between_two_looks(deployment):
    watch, heard = (await deployment.connect(GATEWAY)).standing, []

    def posted(standing):
        return Posted(standing=standing, serial="same").model_dump_json()

    async def listen():
        heard.append(watch.current)

    watch.listeners.append(listen)
    async with side_task(watch.follow(0.01)):
        await until(lambda: watch._unchanged_for)
        deployment.admin.set(STANDING_KEY, posted(Standing()))
        await until(lambda: heard)
        assert watch.take_in(posted(Standing(parked=True))).is_halted  # as a turn may have seen
        assert watch.take_in(posted(Standing())).takes_turns
        await until(lambda: heard == [Standing()] * 2)
