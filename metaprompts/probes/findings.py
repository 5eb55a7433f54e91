"""What every probe returns: figures for a program, and tables and a conclusion for a reader."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from io import StringIO
from statistics import fmean
from typing import Any, ClassVar

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

Cell = str | int | float | None


@dataclass(frozen=True, kw_only=True)
class About:
    """What a probe ran on."""

    model: str
    data: str
    judge: str
    samples: int
    questions: int
    failed: int
    """Questions with a failed call or an unreadable verdict. They are left out of every figure."""
    warnings: tuple[str, ...]


@dataclass(frozen=True, kw_only=True, repr=False)
class Findings:
    """Print it for the tables; `to_dict` is what `--json` prints."""

    probe: ClassVar[str]
    about: About

    @property
    def conclusion(self) -> str:
        raise NotImplementedError

    def tables(self) -> Iterator[Table]:
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        return {"probe": self.probe, **fields.pop("about"), "conclusion": self.conclusion, **fields}

    def __rich_console__(self, *_: object) -> Iterator[RenderableType]:
        about = self.about
        failed = f", {about.failed} failed" if about.failed else ""
        source = f" from {about.data}" if about.data else ""
        yield Text(f"{self.probe} on {about.model}: {about.questions} questions{source}{failed}", "bold")
        yield from self.tables()
        yield Text(self.conclusion)
        yield from (Text(f"Warning: {warning}", "yellow") for warning in about.warnings)

    def __repr__(self) -> str:
        console = Console(file=StringIO(), width=110, color_system=None, force_jupyter=False)
        with console.capture() as captured:
            console.print(self)
        return "\n".join(line.rstrip() for line in captured.get().splitlines())


def table(header: Sequence[str], rows: Iterable[Sequence[Cell]], *, labels: int = 1) -> Table:
    """The first `labels` columns are text, and the others figures."""
    drawn = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for place, name in enumerate(header):
        drawn.add_column(name, justify="left" if place < labels else "right", overflow="fold")
    for row in rows:
        drawn.add_row(*(Text(shown(cell)) for cell in row))
    return drawn


def shown(cell: Cell) -> str:
    return "-" if cell is None else f"{cell:.2f}" if isinstance(cell, float) else str(cell)


def mean(values: Iterable[float | None]) -> float | None:
    """Of the values that are known."""
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
