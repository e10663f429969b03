"""Results on standard output, progress on standard error."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TaskID, TimeRemainingColumn
from rich.progress import Progress as Bars
from rich.table import Table
from rich.text import Text

from fieldmap.core.parallel import Progress


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A `Progress` that draws a bar for each stage, and a new one when a stage starts again."""
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(elapsed_when_finished=True))
    stages: dict[str, TaskID] = {}
    with Bars(*columns, console=Console(stderr=True), redirect_stdout=False, refresh_per_second=4) as bars:

        def show(stage: str, done: int, total: int) -> None:
            if stage not in stages or (done < total and bars.tasks[stages[stage]].finished):
                stages[stage] = bars.add_task(stage)
            bars.update(stages[stage], completed=done, total=total)

        yield show


def print_table(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Values are shown as they are, never read as markup. None is shown as a dash."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for column in columns:
        table.add_column(Text(column), overflow="fold")
    for row in rows:
        table.add_row(*(Text("-" if value is None else str(value)) for value in row))
    console = Console()
    (console if console.is_terminal else Console(width=240)).print(table)
