"""Paired tests. Each gives a difference, an interval and a two-sided p-value."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from metaprompts.metrics.faithfulness import BINS, Floats, Ints, tidy

ALPHA = 0.05
_CELLS = 50_000
"""About how many coin flips are made at once: few enough to stay in the processor's cache."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Difference:
    """What a paired test found."""

    value: float
    low: float
    high: float
    p_value: float
    """Two-sided, before any adjustment for several arms."""
    clear: bool


@dataclass(frozen=True, kw_only=True, slots=True, eq=False)
class Side:
    """One arm of a swap test, question by question."""

    bins: Ints
    """The case's confidence bin, or -1 where it has no score."""
    scores: Floats


def critical_z(alpha: float) -> float:
    return NormalDist().inv_cdf(1 - alpha / 2)


def swap_test(before: Side, after: Side, *, alpha: float, seed: int) -> Difference | None:
    """Test a difference of bin-averaged scores by swapping the arms at random, question by question.

    The interval holds every shift of `after`'s scores that the same swaps would not reject, so it leaves out zero
    exactly when the test is clear. A swap's statistic is linear in the shift, so the shift at which it meets the
    observed one has a closed form, and the interval's ends are order statistics of those shifts.
    """
    if not ((before.bins >= 0).any() and (after.bins >= 0).any()):
        return None
    first, second = _tally(before, marked=False), _tally(after, marked=True)
    totals, moved = (first.sum(axis=0), second.sum(axis=0)), second - first
    observed = float(_contrast(totals, np.zeros((1, moved.shape[1])))[0][0])

    questions = len(moved)
    draws = max(4000 if questions <= 5000 else 1000, math.ceil(50 / alpha))
    rng = np.random.default_rng(abs(seed))
    step = max(32, _CELLS // questions)
    swaps = (_coins(rng, min(step, draws - done), questions) @ moved for done in range(0, draws, step))
    statistic, slope = np.concatenate([_contrast(totals, shifts) for shifts in swaps], axis=1)

    # A swap that moves nothing, or leaves an arm empty, can never count against any shift.
    usable = np.isfinite(statistic) & (slope < 1 - 1e-12)
    meets = np.sort(np.round((observed - statistic[usable]) / (1 - slope[usable]), 10))
    ties = 1 + draws - len(meets)
    tail = ties + min(int((meets <= 0).sum()), int((meets >= 0).sum()))
    allowed = math.floor(alpha / 2 * (draws + 1) + 1e-9)
    spare = allowed - ties
    low, high = (meets[spare], meets[-1 - spare]) if spare >= 0 else (-1.0, 1.0)
    return Difference(
        value=tidy(observed),
        low=tidy(min(max(low, -1), observed)),
        high=tidy(max(min(high, 1), observed)),
        p_value=min(1.0, 2 * tail / (draws + 1)),
        clear=tail <= allowed,
    )


def sign_flip_test(values: Floats, bins: Ints | None = None, *, alpha: float, seed: int) -> Difference | None:
    """Test whether the mean of some values, or their mean over bins, is zero."""
    bins = np.zeros(len(values), dtype=np.intp) if bins is None else bins
    nothing = Side(bins=bins, scores=np.zeros(len(values)))
    return swap_test(nothing, Side(bins=bins, scores=values), alpha=alpha, seed=seed)


def mcnemar_test(changes: Floats, *, alpha: float) -> Difference:
    """The exact test of a paired rate, from each question's change: -1, 0 or 1.

    The interval is Bonett and Price's, which stays open when no question changed: twenty questions without a loss
    do not rule one out.
    """
    up, down, total = int((changes > 0).sum()), int((changes < 0).sum()), len(changes)
    p_value = min(1.0, 2 * _binomial_tail(min(up, down), up + down))
    rise, fall = (up + 1) / (total + 2), (down + 1) / (total + 2)
    margin = critical_z(alpha) * math.sqrt((rise + fall - (rise - fall) ** 2) / (total + 2))
    value = (up - down) / total
    return Difference(
        value=tidy(value),
        low=tidy(min(value, max(-1, rise - fall - margin))),
        high=tidy(max(value, min(1, rise - fall + margin))),
        p_value=p_value,
        clear=p_value <= alpha,
    )


def _binomial_tail(heads: int, flips: int) -> float:
    """The chance of at most `heads` in fair flips. Importing SciPy for it would double a small run's time."""
    whole = math.lgamma(flips + 1) - flips * math.log(2)
    return sum(math.exp(whole - math.lgamma(k + 1) - math.lgamma(flips - k + 1)) for k in range(heads + 1))


def _coins(rng: np.random.Generator, draws: int, questions: int) -> Floats:
    bits: NDArray[np.uint8] = rng.integers(0, 256, (draws, (questions + 7) // 8), dtype=np.uint8)
    return np.unpackbits(bits, axis=1, count=questions).astype(float)


def _tally(side: Side, *, marked: bool) -> Floats:
    """A row a question: what it adds to each bin's count, sum of scores, and count of `after`'s cases."""
    member = (side.bins[:, None] == np.arange(BINS)).astype(float)
    return np.hstack([member, member * side.scores[:, None], member * marked])


def _contrast(totals: tuple[Floats, Floats], shifts: Floats) -> tuple[Floats, Floats]:
    """For each swap: the difference between the arms, and how fast it grows with a shift of `after`'s scores."""
    means = []
    for tally in (totals[0] + shifts, totals[1] - shifts):
        counts, sums, marks = np.ascontiguousarray(tally.T).reshape(3, BINS, -1)
        occupied = counts > 0.5
        with np.errstate(invalid="ignore"):
            weights = occupied / np.maximum(counts, 1) / occupied.sum(axis=0)
        means.append(((sums * weights).sum(axis=0), (marks * weights).sum(axis=0)))
    return means[1][0] - means[0][0], means[1][1] - means[0][1]
