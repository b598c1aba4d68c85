from metabot.terminal import Screen
from shared.messages.chat import Shown


async def test_what_comes_unasked_is_not_printed_as_the_owners_words(capsys):
    screen = Screen()
    screen.is_prompting = True
    await screen.on_shown(Shown(text="Time for tea"), None)
    assert capsys.readouterr().out == "\r     \nTime for tea\nyou> "
