"""The progress bar of every command."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TextColumn

Item = TypeVar("Item")


@contextmanager
def progress_bar(label: str, total: int | None) -> Iterator[Callable[[], None]]:
    """Show a bar on standard error, and yield the function that moves it on by one."""
    _, *columns = Progress.get_default_columns()
    name = TextColumn("{task.description}", markup=False)
    bar = Progress(
        *(name, *columns, MofNCompleteColumn()),
        console=Console(stderr=True),
        refresh_per_second=4,
        redirect_stdout=False,
    )
    with bar:
        task = bar.add_task(label, total=total)
        yield lambda: bar.advance(task)


def with_progress(
    items: Iterable[Item], label: str, total: int | None
) -> Generator[Item, None, None]:
    with progress_bar(label, total) as advance:
        for item in items:
            yield item
            advance()
