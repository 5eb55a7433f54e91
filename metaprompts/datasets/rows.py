"""A row of a user's data."""

from collections.abc import Iterable, Mapping
from typing import Any


class Row(dict[str, Any]):
    """One record by the file's own column names. Cells of a table are text; JSON keeps its types."""

    __slots__ = ("file", "line", "unit")

    def __init__(
        self, cells: Mapping[str, Any] | Iterable[tuple[str, Any]], file: str, line: int, unit: str = "line"
    ) -> None:
        super().__init__(cells)
        self.file = file
        self.line = line
        self.unit = unit
        """What `line` counts: lines of a text file, rows of a sheet or frame, items of a list."""

    @property
    def place(self) -> str:
        """Where the row stands, for an error: `labels.csv, line 7`."""
        return f"{self.file}, {self.unit} {self.line}"

    def with_cells(self, cells: Mapping[str, Any]) -> "Row":
        """Other cells at the same place."""
        return Row(cells, self.file, self.line, self.unit)
