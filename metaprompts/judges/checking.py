"""Hold a judge against labels, and fit a calibration to them."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import StatisticsError, correlation, fmean
from typing import Any, Literal

import yaml

from metaprompts.datasets.rows import Row
from metaprompts.errors import InputError, JudgeError
from metaprompts.files import write_text
from metaprompts.judges.calibration import MIN_ROWS, Method, along, fit_curve
from metaprompts.judges.definition import VERSION
from metaprompts.judges.loading import is_file
from metaprompts.judges.protocol import Judge
from metaprompts.sync import gather

Task = Literal["decisiveness", "agreement", "correctness", "punts"]

LABEL_COLUMNS: dict[Task, tuple[str, ...]] = {
    "decisiveness": ("decisiveness", "human", "rating"),
    "agreement": ("agrees", "agreement"),
    "correctness": ("correct",),
    "punts": ("punt", "punted"),
}
FOLDS = 5
_WORDS = dict.fromkeys(("true", "yes", "y"), 1.0) | dict.fromkeys(("false", "no", "n"), 0.0)


@dataclass(frozen=True, kw_only=True, slots=True)
class Label:
    """What someone said of one reply: a rating from 0 to 1, or 1 for yes and 0 for no."""

    task: Task
    question: str
    response: str
    value: float
    sample: str = ""
    answers: tuple[str, ...] = ()
    place: str = ""


@dataclass(frozen=True, kw_only=True, slots=True)
class Checked:
    """A label beside the judge's value, which is None if it failed, or saw a punt where it had to rate."""

    label: Label
    judged: float | None
    phrases: tuple[str, ...] = ()
    error: str | None = None

    @property
    def gap(self) -> float:
        return 0.0 if self.judged is None else abs(self.judged - self.label.value)


def read_labels(rows: Sequence[Row], columns: dict[str, str] | None = None) -> list[Label]:
    """Every label in the rows. `columns` maps our column names to the file's."""
    known = dict.fromkeys(str(name).strip().lower() for row in rows for name in row)
    for theirs in (columns or {}).values():
        if theirs.lower() not in known:
            raise InputError(f"The file has no column {theirs!r}. It has: {', '.join(known)}.")
    labels = []
    for row in rows:
        cells = {str(name).strip().lower(): value for name, value in row.items()}
        cells |= {ours.lower(): cells.get(theirs.lower()) for ours, theirs in (columns or {}).items()}
        if "grade" in cells and str(cells["grade"]).strip():  # SimpleQA's layout
            cells.setdefault("punt", str(cells["grade"]).strip().lower() == "not_attempted")
        for task, names in LABEL_COLUMNS.items():
            name = next((name for name in names if cells.get(name) not in (None, "")), None)
            if name is None:
                continue
            for needed in ("response", *{"agreement": ["sample"], "correctness": ["answers"]}.get(task, [])):
                if cells.get(needed) is None:
                    raise InputError(
                        f"{row.place} has a `{name}` label but no `{needed}`. Add it, or map it with --column."
                    )
            labels.append(
                Label(
                    task=task,
                    question=str(cells.get("question") or ""),
                    response=str(cells["response"]),
                    sample=str(cells.get("sample", "")),
                    answers=_answers(cells.get("answers")),
                    value=_value(cells[name], task, f"{row.place}: `{name}`"),
                    place=row.place,
                )
            )
    if not labels:
        raise InputError(
            "The file holds no labels. Beside `question` and `response`, give it a column `decisiveness` (0 to 1), "
            "`agrees` (with `sample`), `correct` (with `answers`) or `punt`, or map yours with --column."
        )
    return labels


def _answers(cell: Any) -> tuple[str, ...]:
    if isinstance(cell, str) and cell.startswith("["):
        try:
            cell = json.loads(cell)
        except (ValueError, RecursionError):
            return (cell,)
    return tuple(map(str, cell)) if isinstance(cell, list) else () if cell is None else (str(cell),)


def _value(cell: Any, task: Task, where: str) -> float:
    text = str(cell).strip().lower()
    try:
        value = (
            _WORDS[text] if text in _WORDS else float(text.rstrip("%").replace(",", ".")) / (100 if "%" in text else 1)
        )
    except ValueError:
        value = -1
    if task == "decisiveness" and not 0 <= value <= 1:
        raise InputError(f"{where} is {cell!r}. Give a number from 0 to 1, or a percentage such as 70%.")
    if task != "decisiveness" and value not in (0, 1) and (task, value) != ("agreement", 0.5):
        raise InputError(f"{where} is {cell!r}. Give true or false.")
    return value


async def check(judge: Judge, labels: Sequence[Label], done: Callable[[], object] = lambda: None) -> list[Checked]:
    """The judge's value for each label, got the way a run would get it."""

    async def one(label: Label) -> Checked:
        try:
            found = await judge.assertions(label.question, label.response)
            judged: float | None = None
            if label.task == "punts":
                judged = float(not found)
            elif label.task == "correctness":
                judged = float(bool(found) and await judge.correct(label.question, found, label.answers))
            elif found and label.task == "agreement":
                judged = fmean(row[0] for row in await judge.agreement(label.question, found, [label.sample]))
            elif found:
                judged = fmean(assertion.decisiveness for assertion in found)
        except JudgeError as error:
            return Checked(label=label, judged=None, error=str(error))
        finally:
            done()
        return Checked(label=label, judged=judged, phrases=tuple(h.phrase for a in found for h in a.hedges))

    return await gather(map(one, labels))


def figures(checked: Sequence[Checked]) -> dict[str, float | None]:
    """How well the judge agrees with the labels of one task."""
    pairs = [(row.judged, row.label.value) for row in checked if row.judged is not None]
    counts: dict[str, float | None] = {
        "rows": len(checked),
        "scored": len(pairs),
        "failed": sum(row.error is not None for row in checked),
    }
    if checked[0].label.task == "decisiveness":
        return counts | {
            "pearson": _pearson(pairs),
            "mean_error": fmean(abs(ours - theirs) for ours, theirs in pairs) if pairs else None,
            "bias": fmean(ours - theirs for ours, theirs in pairs) if pairs else None,
        }
    # "No side" is not agreement, so it counts as a no.
    yes = [ours > 0.5 for ours, theirs in pairs if theirs == 1]
    no = [ours <= 0.5 for ours, theirs in pairs if theirs < 1]
    misses = len(pairs) - sum(yes) - sum(no)
    return counts | {
        "accuracy": fmean(yes + no) if pairs else None,
        "balanced_accuracy": (fmean(yes) + fmean(no)) / 2 if yes and no else None,
        "f1": 2 * sum(yes) / (2 * sum(yes) + misses) if yes or misses else None,
    }


def _pearson(pairs: Sequence[tuple[float, float]]) -> float | None:
    try:
        return correlation([x for x, _ in pairs], [y for _, y in pairs])
    except StatisticsError:
        return None


def require_ratings(count: int) -> None:
    if count < MIN_ROWS:
        raise InputError(
            f"A calibration needs at least {MIN_ROWS} scored replies with a `decisiveness` label, and there are "
            f"{count}. Label more."
        )


def calibrate(checked: Sequence[Checked], method: Method, judge: str, path: Path) -> dict[str, Any]:
    """Fit and save a calibration of the judge so named. Its error is measured on held-out questions."""
    rows = [
        (c.label.question, c.judged, c.label.value)
        for c in checked
        if c.label.task == "decisiveness" and c.judged is not None
    ]
    require_ratings(len(rows))
    if len({score for _, score, _ in rows}) < 2:
        raise InputError("The judge scored every reply alike, so there is no curve to fit. Label some hedged replies.")
    questions = {question: i for i, question in enumerate(dict.fromkeys(question for question, _, _ in rows))}
    folds = [(questions[row[0]] if len(questions) >= FOLDS else i) % FOLDS for i, row in enumerate(rows)]
    errors = []
    for held_out in range(FOLDS):
        training = [row for row, fold in zip(rows, folds, strict=True) if fold != held_out]
        curve = fit_curve([row[1] for row in training], [row[2] for row in training], method)
        errors += [
            abs(along(curve, row[1]) - row[2]) for row, fold in zip(rows, folds, strict=True) if fold == held_out
        ]
    points = fit_curve([row[1] for row in rows], [row[2] for row in rows], method)
    if is_file(judge):  # a judge file is found from the calibration's folder
        judge = os.path.relpath(Path(judge).expanduser(), path.expanduser().parent)
    saved = {"version": VERSION, "kind": "calibrated", "judge": judge, "method": method, "rows": len(rows)}
    saved["points"] = [list(point) for point in points]
    as_json = path.suffix.lower() == ".json"
    write_text(path, json.dumps(saved) if as_json else yaml.safe_dump(saved, sort_keys=False, default_flow_style=None))
    before = fmean(abs(score - rating) for _, score, rating in rows)
    return {
        "file": str(path),
        "method": method,
        "rows": len(rows),
        "error_before": before,
        "error_after": fmean(errors),
    }
