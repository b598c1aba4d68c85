import re


def terms(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
