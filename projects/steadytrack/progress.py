"""The progress bar of every command."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TextColumn

Item = TypeVar("Item")


def with_progress(items: Iterable[Item], label: str, total: int | None) -> Iterator[Item]:
    """Yield `items` under a bar on standard error."""
    _, *columns = Progress.get_default_columns()
    name = TextColumn("{task.description}", markup=False)
    with Progress(name, *columns, MofNCompleteColumn(), console=Console(stderr=True)) as progress:
        task = progress.add_task(label, total=total)
        for item in items:
            yield item
            progress.advance(task)
