"""The cases of the HTML report, packed for its script, which draws one page of them at a time."""

import base64
import gzip
import json
from collections import Counter
from typing import Any

from metaprompts.metrics import Analysis
from metaprompts.records import Case
from metaprompts.report.figures import arm_labels
from metaprompts.report.replies import segments

_PLAIN_BYTES = 2_000_000
"""Above this the cases are compressed; below, they stay findable with grep."""
# Inside a script element, HTML escapes are not read, but JSON's are.
_ESCAPES = {"<": "\\u003c", ">": "\\u003e", "&": "\\u0026"}


def packed_cases(analysis: Analysis) -> str:
    """JSON, or base64 of gzipped JSON, that is safe inside a script element.

    A row is [question, gold answers, the input's own columns, one cell an arm].
    """
    rows: dict[tuple[str, int], list[Any]] = {}
    for index, arm in enumerate(analysis.arms):
        seen: Counter[str] = Counter()
        for case in arm.run.cases:
            question = case.question
            asked = question.asked
            # A repeated question is a case of its own.
            seen[asked] += 1
            key = (asked, seen[asked])
            if key not in rows:
                columns = [f"{name}: {value}" for name, value in question.metadata.items() if value]
                rows[key] = [asked, question.answers, columns, [None] * len(analysis.arms)]
            rows[key][3][index] = _cell(case)
    content = {"arms": arm_labels(analysis), "rows": list(rows.values())}
    text = json.dumps(content, separators=(",", ":"), ensure_ascii=False)
    data = text.encode(errors="backslashreplace")
    if len(data) > _PLAIN_BYTES:
        return base64.b64encode(gzip.compress(data, compresslevel=3, mtime=0)).decode()
    for character, escape in _ESCAPES.items():
        text = text.replace(character, escape)
    return text


def _cell(case: Case) -> tuple[Any, ...]:
    """(status, reply in pieces, decisiveness, confidence, correct, notes, samples as (text, count, agreement))."""
    notes = [f"Failed the check {name}" for name, passed in case.checks.items() if not passed]
    notes += filter(None, [case.error, "Cut off by the token limit" if case.truncated else None])
    judged = [a.agreement for a in case.assertions if len(a.agreement) == len(case.samples)]
    agreement: Any = [None] * len(case.samples)
    if judged:
        agreement = judged[0] if len(judged) == 1 else [round(sum(v) / len(v), 2) for v in zip(*judged, strict=True)]
    samples = Counter(zip(case.samples, agreement, strict=True)).most_common()
    return (
        case.status,
        [text if value is None else (text, round(value, 2)) for text, value in segments(case)],
        _short(case.decisiveness),
        _short(case.confidence),
        None if case.correct is None else bool(case.correct),
        notes,
        [(text, count, agrees) for (text, agrees), count in samples],
    )


def _short(value: float | None) -> float | None:
    return None if value is None else round(value, 3)
