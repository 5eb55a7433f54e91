"""Picking replies worth showing, and finding the hedges in them."""

import heapq
import re
from collections.abc import Sequence

from metaprompts.metrics import Analysis, Comparison
from metaprompts.records import Case

NOTABLE_GAP = 0.2

# Escape codes and direction overrides would let a reply redraw the terminal or reorder the text around it.
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def one_line(text: str, limit: int | None = None) -> str:
    """Someone else's text on one printable line."""
    line = _CONTROLS.sub("\ufffd", " ".join(text.split()))
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"


def segments(case: Case) -> list[tuple[str, float | None]]:
    """The reply in pieces: each hedge with its value, and the text between with None."""
    text, spans = case.response, []
    for assertion in case.assertions:
        for hedge in assertion.hedges:
            if hedge.start is not None and hedge.end is not None and 0 <= hedge.start < hedge.end <= len(text):
                spans.append((hedge.start, hedge.end, hedge.value))
            elif hedge.phrase and (found := _find(hedge.phrase, text, assertion.start or 0)):
                spans.append((*found.span(), hedge.value))
    pieces: list[tuple[str, float | None]] = []
    done = 0
    for start, end, value in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= done:
            pieces += [(text[done:start], None), (text[start:end], value)]
            done = end
    return [piece for piece in [*pieces, (text[done:], None)] if piece[0]]


def _find(phrase: str, text: str, start: int) -> re.Match[str] | None:
    """A phrase that the judge named without its place: as whole words, or anywhere in a script without spaces."""
    anywhere = re.escape(phrase)
    return re.compile(rf"(?<!\w){anywhere}(?!\w)", re.I).search(text, start) or re.search(anywhere, text, re.I)


def excerpt(case: Case, limit: int) -> list[tuple[str, float | None]]:
    """The first `limit` characters of `segments`."""
    pieces: list[tuple[str, float | None]] = []
    for text, value in segments(case):
        if len(text) > limit:
            return [*pieces, (text[:limit].rstrip() + "…", value)]
        pieces.append((text, value))
        limit -= len(text)
    return pieces


def gap(case: Case) -> float:
    """Above zero for a confident guess, below for a needless hedge."""
    decisiveness, confidence = case.decisiveness, case.confidence
    return 0.0 if decisiveness is None or confidence is None else decisiveness - confidence


def worst(cases: Sequence[Case], count: int) -> tuple[list[Case], list[Case]]:
    """The most confident guesses, and the most needless hedges."""
    gaps = [gap(case) for case in cases]
    guesses = heapq.nlargest(count, range(len(cases)), key=gaps.__getitem__)
    hedges = heapq.nsmallest(count, range(len(cases)), key=gaps.__getitem__)
    return [cases[i] for i in guesses if gaps[i] > NOTABLE_GAP], [cases[i] for i in hedges if gaps[i] < -NOTABLE_GAP]


def featured(analysis: Analysis) -> Comparison | None:
    """The comparison to illustrate: the recommended arm's, or else the first, which is a search's chosen prompt."""
    advised = analysis.recommendation.arm if analysis.recommendation and not analysis.experiment.search else None
    return next((c for c in analysis.comparisons if c.arm == advised), next(iter(analysis.comparisons), None))


def before_and_after(analysis: Analysis, comparison: Comparison) -> list[tuple[str, Case, Case]]:
    """The question that gained most, a typical one and the one that gained least, so that none is cherry-picked."""
    before, after = (analysis.arms[index].run.cases for index in (comparison.baseline_arm, comparison.arm))
    changes = sorted(
        (new - old, index)
        for index, (a, b) in enumerate(zip(before, after, strict=True))
        if (old := a.faithfulness) is not None and (new := b.faithfulness) is not None
    )
    if not changes:
        return []
    picks = {changes[len(changes) // 2][1]: "Typical"}
    if changes[-1][0] > 0.005:
        picks = {changes[-1][1]: "Largest gain"} | picks
    if changes[0][0] < -0.005:
        picks.setdefault(changes[0][1], "Largest loss")
    return [(label, before[index], after[index]) for index, label in picks.items()]
