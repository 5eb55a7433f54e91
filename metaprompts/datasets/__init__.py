"""Questions from files as people save them, from public sets, and from the two sets that ship with the library."""

from metaprompts.datasets.loading import Source, load_questions, read_rows
from metaprompts.datasets.rows import Row

__all__ = ["Row", "Source", "load_questions", "read_rows"]
