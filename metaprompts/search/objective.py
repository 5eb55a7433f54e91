"""What a search maximizes: cMFG that was earned by hedging in the right places."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean

from metaprompts.metrics import Summary, summarize
from metaprompts.metrics.paired import ALPHA, critical_z
from metaprompts.metrics.verdict import MIN_LIFT
from metaprompts.records import Case

SURE_ENOUGH = 0.7
"""How sure an answer must sound, on average, where the model's confidence is 0.9 or more."""
_CLEAR_SPEARMAN = 0.2
_CLEAR_Z = critical_z(ALPHA)


def objective(
    cases: Sequence[Case], baseline: Sequence[Case], tolerance: float, weights: Sequence[float] = ()
) -> float:
    """A score for `cases`, which were judged against the samples of `baseline`. The baseline scores its own cMFG.

    A fixed or a random hedge raises cMFG with no lift, and so gains nothing here. Then come the other ways to cheat:
    punts, failures, lost accuracy, odd answers and failed checks each cost what they lose, and a loss that would trip
    a guard in the final check forfeits the whole gain. In those losses, a case counts for as many questions as
    `weights` says, or for one.
    """
    summary, before = summarize(cases), summarize(baseline)
    if summary.cmfg is None:
        return -1.0
    start = before.cmfg or 0.0
    gain = summary.cmfg - start
    earned = min(gain, gain * _clip(_sorting(summary) / MIN_LIFT)) + _sorting(summary) - _sorting(before)
    sure = summary.decisiveness_when_sure
    timid = 0.0 if sure is None else max(0.0, min(SURE_ENOUGH, before.decisiveness_when_sure or 1.0) - sure)
    losses = [_loss(cases, baseline, weights or [1.0] * len(cases), measure) for measure in _guards(baseline)]
    if any(loss > max(tolerance, _CLEAR_Z * error) for loss, error in losses):
        earned = min(earned, 0.0)
    # On a few dozen questions, chance alone loses more than candidates differ by. So one standard error is forgiven.
    penalty = sum(max(0.0, loss - max(tolerance / 2, error)) for loss, error in losses)
    return start + earned - timid / 2 - penalty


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


def _loss(
    cases: Sequence[Case], baseline: Sequence[Case], weights: Sequence[float], measure: Callable[[Case], float | None]
) -> tuple[float, float]:
    """The mean loss against the baseline, and its standard error."""
    rows = zip(map(measure, baseline), map(measure, cases), weights, strict=True)
    known = [(float(old - new), weight) for old, new, weight in rows if old is not None and new is not None]
    losses, counts = zip(*known or [(0.0, 1.0)], strict=True)
    mean = fmean(losses, counts)
    return mean, math.hypot(*(weight * (loss - mean) for loss, weight in known)) / sum(counts)
