"""A progress bar that is drawn only for a person."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress


@contextmanager
def progress_bar(label: str, columns: int) -> Iterator[Callable[[int, int], None]]:
    """`columns` is the width of the operator's terminal, which a container cannot see, or 0."""
    console = Console(stderr=True, force_terminal=bool(columns), width=columns or None)
    with Progress(console=console, transient=True, disable=not columns) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
