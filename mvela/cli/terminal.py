"""Progress bars."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


def progress_bar(shown: bool = True, estimate: bool = True) -> "Progress":
    """A bar on standard error, with a `note` field after it. Its estimate suits even steps."""
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=24),
        progress.MofNCompleteColumn(),
        *[progress.TimeRemainingColumn(elapsed_when_finished=True)] * estimate,
        progress.TextColumn("{task.fields[note]}", markup=False),
        console=Console(stderr=True),
        disable=not shown,
    )
