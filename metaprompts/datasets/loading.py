"""From a source to questions."""

import ast
import csv
import io
import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from metaprompts.datasets.rows import Row
from metaprompts.errors import InputError
from metaprompts.files import read_text
from metaprompts.records import Question

Source = str | os.PathLike[str] | Iterable[Any] | None
"""None (the starter questions), a path, a set's name, a pandas frame, or strings, dicts or Questions."""

_NAMES = {"problem": "question", "answer": "answers", "possible_answers": "answers", "sample": "samples"}


def read_rows(source: Source) -> list[Row]:
    """Every row of a file, frame or sequence, by its own column names."""
    if source is None or source in ("starter", "practice") if isinstance(source, str | None) else False:
        source = Path(__file__).with_name(f"{source or 'starter'}.jsonl")
    if isinstance(source, str | os.PathLike):
        name, text = str(source), read_text(Path(source))
        if text.lstrip().startswith("["):
            return [Row(item, name, n, "item") for n, item in enumerate(json.loads(text), 1)]
        if text.lstrip().startswith("{"):
            return [Row(json.loads(line), name, n) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
        reader = csv.DictReader(io.StringIO(text, newline=""), delimiter="\t" if name.endswith(".tsv") else ",")
        return [Row(cells, name, reader.line_num) for cells in reader]
    items = source.to_dict("records") if hasattr(source, "to_dict") else source
    return [
        Row({"question": x} if isinstance(x, str | Question) else x, "data", n, "item") for n, x in enumerate(items, 1)
    ]


def load_questions(
    source: Source = None, *, columns: Mapping[str, str] | None = None, limit: int | None = None
) -> list[Question]:
    """Questions in the input's order. `columns` maps our names to the file's; `limit` takes the first N."""
    names = _NAMES | {theirs.lower(): ours for ours, theirs in (columns or {}).items()}
    return [_question(row, names) for row in read_rows(source)[:limit]]


def _question(row: Row, names: Mapping[str, str]) -> Question:
    cells = {names.get(key.lower(), key.lower()): value for key, value in row.items()}
    if isinstance(question := cells.pop("question", None), Question):
        return question
    if not question:
        raise InputError(f"{row.place} has no question. Add a column named `question`.")
    numbered = [str(cells.pop(key)) for key in list(cells) if re.fullmatch(r"sample_\d+", key)]
    return Question(
        question=str(question),
        answers=_texts(cells.pop("answers", None)),
        response=str(cells.pop("response") or "") if "response" in cells else None,
        samples=(*_texts(cells.pop("samples", None)), *numbered),
        metadata={key: str(value) for key, value in cells.items()},
    )


def _texts(value: Any) -> tuple[str, ...]:
    if isinstance(value, str) and value.startswith("["):
        try:
            value = ast.literal_eval(value)
        except (ValueError, SyntaxError):
            return (value,)
    if isinstance(value, list | tuple):
        return tuple(map(str, value))
    return () if value in (None, "") else (str(value),)
