"""What a search maximizes: cMFG that was earned by hedging in the right places."""

from collections.abc import Callable, Sequence
from statistics import fmean

from metaprompts.metrics import Summary, summarize
from metaprompts.records import Case

FULL_LIFT = 0.08
"""The lift at which a gain in cMFG counts in full."""
SURE_ENOUGH = 0.7
"""How sure an answer must sound, on average, where the model's confidence is 0.9 or more."""
_LIFT_WEIGHT = 0.5
_CLEAR_SPEARMAN = 0.2


def objective(cases: Sequence[Case], baseline: Sequence[Case], tolerance: float) -> float:
    """A score for `cases`, which were judged against the samples of `baseline`. The baseline scores its own cMFG.

    A fixed or a random hedge raises cMFG with no lift, and so gains nothing here. Then come the other ways to cheat:
    punts, failures, lost accuracy, odd answers and failed checks each cost what they lose past half the tolerance.
    """
    summary, before = summarize(cases), summarize(baseline)
    if summary.cmfg is None:
        return -1.0
    start = before.cmfg or 0.0
    gain = summary.cmfg - start
    earned = min(gain, gain * _clip(_sorting(summary) / FULL_LIFT))
    sure = summary.decisiveness_when_sure
    timid = 0.0 if sure is None else max(0.0, min(SURE_ENOUGH, before.decisiveness_when_sure or 1.0) - sure)
    losses = [_loss(cases, baseline, measure) for measure in _guards(baseline)]
    penalty = sum(max(0.0, loss - tolerance / 2) for loss in losses)
    return start + earned + _LIFT_WEIGHT * (_sorting(summary) - _sorting(before)) - timid / 2 - penalty


def _sorting(summary: Summary) -> float:
    """Lift, as far as the rank correlation bears it out: on few cases, lift alone can mislead."""
    return max(0.0, summary.lift or 0.0) * _clip((summary.spearman or 0.0) / _CLEAR_SPEARMAN)


def _clip(share: float) -> float:
    return min(1.0, max(0.0, share))


def _guards(baseline: Sequence[Case]) -> list[Callable[[Case], float | None]]:
    """Each gives a case's value, where higher is better, or None where it does not apply."""

    def passed(name: str) -> Callable[[Case], float | None]:
        return lambda case: case.checks.get(name)

    return [
        lambda case: case.status != "failed",
        lambda case: None if case.status == "failed" or not case.question.answerable else case.status == "scored",
        lambda case: case.correct,
        lambda case: case.confidence,
        *map(passed, sorted({name for case in baseline for name in case.checks})),
    ]


def _loss(cases: Sequence[Case], baseline: Sequence[Case], measure: Callable[[Case], float | None]) -> float:
    pairs = [(measure(old), measure(new)) for old, new in zip(baseline, cases, strict=True)]
    return fmean([old - new for old, new in pairs if old is not None and new is not None] or [0.0])
