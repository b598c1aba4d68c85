"""Prompts and other prose live in files beside the code that uses them."""

from pathlib import Path


def prompt(beside: str, name: str) -> str:
    """`prompts/NAME.md` in the folder of the module whose `__file__` is given."""
    return (Path(beside).parent / "prompts" / f"{name}.md").read_text(encoding="utf-8").strip()
