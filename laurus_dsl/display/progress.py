"""A progress bar on standard error, shown only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

#: Takes what is being done, how much of it is done, and how much there is if that is known.
type Progress = Callable[[str, int, int | None], None]


def no_progress(step: str, done: int, total: int | None) -> None:
    pass


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield no_progress
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        console=Console(stderr=True), transient=True, redirect_stdout=False, refresh_per_second=5
    ) as bar:
        task = bar.add_task("", total=None)

        def show(step: str, done: int, total: int | None) -> None:
            if step != bar.tasks[0].description:
                bar.reset(task, description=step)
            bar.update(task, completed=done, total=total)

        yield show
