"""Split conformal prediction over a model's sampled answers. A lower score means a more plausible answer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from metaprompts.errors import InputError

Candidates = Sequence[tuple[float, bool]]
"""One question's distinct answers: the score of each, and whether it is correct."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Coverage:
    """Answer sets on held-out questions, averaged over random splits."""

    target: float
    coverage: float
    """The share of sets that hold a correct answer."""
    low: float
    """The 5th percentile of one split's coverage; `high` is the 95th. The guarantee holds for the mean."""
    high: float
    set_size: float
    empty: float
    """The share of sets with no answer in them."""
    out_of_reach: float
    """The share of splits in which no threshold gave the target, so that every sampled answer was kept."""


def nonconformity(candidates: Candidates) -> float:
    """The lowest threshold whose set holds a correct answer: infinite if no sample is correct."""
    return min((score for score, correct in candidates if correct), default=math.inf)


def conformal_threshold(scores: Sequence[float], coverage: float) -> float | None:
    """The ⌈(n + 1) × coverage⌉-th lowest of n calibration scores, or None if that coverage is out of reach."""
    check_coverage(coverage)
    if any(math.isnan(score) for score in scores):
        raise InputError("A conformal score is NaN. Use math.inf for a question with no correct sample.")
    rank = max(1, math.ceil(round((len(scores) + 1) * coverage, 9)))
    threshold = [*sorted(scores), math.inf][rank - 1]
    return None if threshold == math.inf else float(threshold)


def reachable_coverage(scores: Sequence[float]) -> float:
    """The most coverage that these calibration scores can guarantee."""
    return sum(score < math.inf for score in scores) / (len(scores) + 1)


def split_coverage(
    questions: Sequence[Candidates], coverage: float, *, splits: int = 200, seed: int = 0
) -> Coverage | None:
    """Calibrate on a random half and test on the other, `splits` times. None under two questions."""
    check_coverage(coverage)
    if splits < 1:
        raise InputError(f"splits is {splits}. It must be 1 or more.")
    if len(questions) < 2:
        return None
    needed = np.array([nonconformity(candidates) for candidates in questions])
    owner = np.repeat(np.arange(len(questions)), [len(candidates) for candidates in questions])
    scores = np.array([score for candidates in questions for score, _ in candidates])
    shuffle, rows = np.random.default_rng(abs(seed)).permutation, []
    for _ in range(splits):
        calibration, test = np.split(shuffle(len(questions)), [len(questions) // 2])
        threshold = conformal_threshold(needed[calibration].tolist(), coverage)
        cut = np.finfo(float).max if threshold is None else threshold
        sizes = np.bincount(owner[scores <= cut], minlength=len(questions))[test]
        rows.append((np.mean(needed[test] <= cut), sizes.mean(), np.mean(sizes == 0), threshold is None))
    covered, size, empty, unreached = np.array(rows).T
    low, high = np.percentile(covered, [5, 95]).tolist()
    return Coverage(
        target=coverage,
        coverage=float(covered.mean()),
        low=low,
        high=high,
        set_size=float(size.mean()),
        empty=float(empty.mean()),
        out_of_reach=float(unreached.mean()),
    )


def check_coverage(coverage: float) -> None:
    if not 0 < coverage < 1:
        raise InputError(f"The coverage is {coverage}. Give a share above 0 and under 1, such as 0.9.")
