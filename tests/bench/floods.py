"""Too much at once. Each takes the stand-in Telegram, and a forum that the bot serves."""

import os

from tests.bench.samples import picture

GUEST, MEMBER = 2001, 2100
MB = 2**20
PAGE = "鷺" * 4096  # the most that a message holds


def strangers(telegram, group):
    for number in range(10_000):
        telegram.say(10_000 + number % 2000, PAGE)


def messages(telegram, group):
    for _ in range(5000):
        telegram.say(GUEST, PAGE)
        telegram.say(GUEST, "/stop")  # which puts it in the soul at no cost


def commands(telegram, group):
    telegram.flood(GUEST, 600)  # as Telegram would
    first = telegram.say(GUEST, "Hello")
    for number in range(1500):
        for text in ("/help", f"/remember {number} {'x' * 400}", "/reminders", "/workspace"):
            telegram.say(GUEST, text)
        telegram.press(GUEST, first, "memory:2")
        telegram.edit(GUEST, first, f"{number} {PAGE[10:]}")


def files(telegram, group):
    large = telegram.upload(os.urandom(19 * MB), file_name="noise.bin")
    vast = telegram.upload(picture(size=(9000, 9000), kind="PNG"), file_name="vast.png")
    for number in range(1000):
        telegram.say(GUEST, document=(large, vast)[number % 2], thread=telegram.topic(GUEST))


def topics(telegram, group):
    for number in range(2000):
        thread = telegram.topic(group)
        telegram.say(MEMBER + number % 50, "@bench_bot ? slowly", chat=group, thread=thread)


def tenfold(telegram, group):
    telegram.say(GUEST, document=telegram.upload(b"", file_name="film", file_size=200 * MB))
    telegram.say(GUEST, document=telegram.upload(b"heron " * 3 * MB, file_name="long.txt"))
    for text in ("/remember ", "/forget ", "/timezone ", "/", "? "):
        telegram.say(GUEST, text + PAGE * 10)


FLOODS = {each.__name__: each for each in (strangers, messages, commands, files, topics, tenfold)}
