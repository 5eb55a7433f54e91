"""Save plain questions, with their context and other columns, in a form that `load_questions` reads back."""

import csv
import io
import json
from collections.abc import Sequence
from pathlib import Path

from metaprompts.errors import InputError
from metaprompts.records import Question

_SUFFIXES = (".jsonl", ".json", ".csv", ".tsv", ".txt")


def check_format(path: Path, *, with_context: bool) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"Cannot write questions to {path}. End its name in one of {', '.join(_SUFFIXES)}.")
    if with_context and path.suffix.lower() == ".txt":
        raise InputError(f"{path} has no place for each question's passage. Use .jsonl or .csv, or add --no-context.")


def as_text(questions: Sequence[Question], suffix: str) -> str:
    rows = [{"question": q.question, **q.metadata, **({"context": q.context} if q.context else {})} for q in questions]
    match suffix.lower():
        case ".txt":
            return "".join(f"{question.question}\n" for question in questions)
        case ".json":
            return json.dumps(rows, ensure_ascii=False, indent=2) + "\n"
        case ".jsonl":
            return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    table = io.StringIO()
    names = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.DictWriter(table, names, delimiter="\t" if suffix.lower() == ".tsv" else ",", quoting=csv.QUOTE_ALL)
    writer.writeheader()
    # A space keeps a spreadsheet from running the cell as a formula, and is dropped again on reading.
    writer.writerows({name: " " * cell.startswith(tuple("=+-@")) + cell for name, cell in row.items()} for row in rows)
    return "\ufeff" + table.getvalue()  # Without the mark, Excel misreads UTF-8.
