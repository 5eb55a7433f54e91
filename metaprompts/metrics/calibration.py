"""Is a confidence worth acting on? Discrimination, calibration and the price of abstaining (Yona et al. 2026).

Each function takes one confidence a case (decisiveness works too) and whether that case's answer was correct.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from metaprompts.errors import InputError
from metaprompts.metrics.faithfulness import BINS, DIGITS, Floats, bin_of, probabilities, ranks, tidy

_GRID = 2000


@dataclass(frozen=True, kw_only=True, slots=True)
class ReliabilityBin:
    """One occupied bin of a reliability diagram."""

    low: float
    high: float
    count: int
    confidence: float
    accuracy: float


@dataclass(frozen=True, kw_only=True, slots=True)
class OperatingPoint:
    """What comes of answering only at or above a threshold."""

    threshold: float | None
    """None is never answering."""
    utility: float
    """Correct answers given, over all questions."""
    error: float
    """Wrong answers given, over all questions."""
    tax: float | None
    """The share of correct answers lost; None if there were none to lose."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Recalibration:
    """An isotonic map from confidence to the chance of being right, with its figures on held-out cases."""

    confidence: tuple[float, ...]
    """The map's knots, fitted on all cases."""
    accuracy: tuple[float, ...]
    ece: float
    brier: float

    def __call__(self, confidence: ArrayLike) -> Floats:
        mapped: Floats = np.interp(np.asarray(confidence, dtype=float), self.confidence, self.accuracy)
        return mapped


def auroc(confidence: ArrayLike, correct: ArrayLike) -> float | None:
    """The chance that a correct answer has a higher confidence than a wrong one; a tie counts half.

    Any score that orders the answers will do, a log-probability for one. None unless some are right and some wrong.
    """
    scores, right = _outcomes(confidence, correct, bounded=False)
    hits, misses = right.sum(), len(right) - right.sum()
    return tidy((ranks(scores) @ right - hits**2 / 2) / (hits * misses)) if hits and misses else None


def brier(confidence: ArrayLike, correct: ArrayLike) -> float | None:
    """The mean squared distance from confidence to the outcome."""
    scores, right = _outcomes(confidence, correct)
    return tidy(np.mean((scores - right) ** 2)) if len(scores) else None


def reliability(confidence: ArrayLike, correct: ArrayLike) -> tuple[ReliabilityBin, ...]:
    """Mean confidence and accuracy in each occupied one of ten equal-width bins."""
    scores, right = _outcomes(confidence, correct)
    bins = bin_of(scores)
    return tuple(
        ReliabilityBin(
            low=index / BINS,
            high=(index + 1) / BINS,
            count=int(inside.sum()),
            confidence=tidy(scores[inside].mean()),
            accuracy=tidy(right[inside].mean()),
        )
        for index in range(BINS)
        if (inside := bins == index).any()
    )


def ece(confidence: ArrayLike, correct: ArrayLike) -> float | None:
    """Expected calibration error: the gap from confidence to accuracy in ten bins, weighted by their cases."""
    bins = reliability(confidence, correct)
    total = sum(each.count for each in bins)
    return tidy(sum(each.count * abs(each.confidence - each.accuracy) for each in bins) / total) if bins else None


def smooth_ece(confidence: ArrayLike, correct: ArrayLike) -> float | None:
    """ECE without bins (Błasiok and Nakkiran 2023).

    Residuals are smoothed with a Gaussian reflected at 0 and 1, at the width that equals the error it yields.
    """
    scores, right = _outcomes(confidence, correct)
    if not len(scores):
        return None
    cells = np.minimum(np.round(scores * _GRID, DIGITS).astype(int), _GRID - 1)
    residuals = np.bincount(cells, (right - scores) / len(scores), minlength=_GRID)
    # Reflection at both ends is a circular convolution of the residuals followed by their mirror image.
    spectrum = np.fft.rfft(np.concatenate([residuals, residuals[::-1]]))
    frequencies = np.pi * np.arange(len(spectrum))
    narrow, wide, error = 0.0, 1.0, 0.0
    for _ in range(30):
        width = (narrow + wide) / 2
        error = np.abs(np.fft.irfft(spectrum * np.exp(-((frequencies * width) ** 2) / 2))[:_GRID]).sum()
        narrow, wide = (width, wide) if error > width else (narrow, width)
    return tidy(error)


def recalibrate(confidence: ArrayLike, correct: ArrayLike, *, seed: int = 0) -> Recalibration | None:
    """Fit an isotonic map; None under ten cases. Each case is scored by a map fitted without it, in five folds."""
    scores, right = _outcomes(confidence, correct)
    if len(scores) < 10:
        return None
    folds = np.random.default_rng(abs(seed)).permutation(len(scores)) % 5
    held_out = np.empty(len(scores))
    for fold in range(5):
        test = folds == fold
        held_out[test] = np.interp(scores[test], *_isotonic(scores[~test], right[~test]))
    knots, values = _isotonic(scores, right)
    return Recalibration(
        confidence=tuple(knots.tolist()),
        accuracy=tuple(values.tolist()),
        ece=ece(held_out, right) or 0.0,
        brier=brier(held_out, right) or 0.0,
    )


def utility_curve(confidence: ArrayLike, correct: ArrayLike, *, punts: int = 0) -> tuple[OperatingPoint, ...]:
    """Utility and error at every threshold, from never answering to always answering.

    `punts` is how many more questions went unanswered; they count among all questions.
    """
    scores, right = _outcomes(confidence, correct, bounded=False)
    if not len(scores):
        return ()
    # No threshold can part equal confidences, so they enter together.
    negated, group = np.unique(-np.round(scores, DIGITS), return_inverse=True)
    hits = [0.0, *np.cumsum(np.bincount(group, right)).tolist()]
    misses = [0.0, *np.cumsum(np.bincount(group, 1 - right)).tolist()]
    total = len(scores) + punts
    return tuple(
        OperatingPoint(
            threshold=threshold,
            utility=hit / total,
            error=miss / total,
            tax=(hits[-1] - hit) / hits[-1] if hits[-1] else None,
        )
        for threshold, hit, miss in zip([None, *(0.0 - negated).tolist()], hits, misses, strict=True)
    )


def abstention_threshold(
    confidence: ArrayLike, correct: ArrayLike, target_error: float = 0.05, *, punts: int = 0
) -> OperatingPoint | None:
    """The threshold that keeps the most correct answers with at most `target_error` wrong ones over all questions."""
    if not 0 <= target_error <= 1:
        raise InputError(f"The target error is {target_error}. Give a share from 0 to 1, such as 0.05.")
    allowed = [p for p in utility_curve(confidence, correct, punts=punts) if p.error <= target_error + 1e-12]
    return max(allowed, key=lambda point: (point.utility, -point.error), default=None)


def utility_tax(confidence: ArrayLike, correct: ArrayLike, target_error: float = 0.05) -> float | None:
    """The share of correct answers lost by abstaining until wrong answers are `target_error` of all questions.

    None when no answer is correct.
    """
    point = abstention_threshold(confidence, correct, target_error)
    return point.tax if point else None


def _isotonic(scores: Floats, right: Floats) -> tuple[Floats, Floats]:
    from scipy.optimize import isotonic_regression

    knots, group, counts = np.unique(np.round(scores, DIGITS), return_inverse=True, return_counts=True)
    fit = isotonic_regression(np.bincount(group, right) / counts, weights=counts)
    ends = np.unique(np.concatenate([fit.blocks[:-1], fit.blocks[1:] - 1]))
    return knots[ends], fit.x[ends]


def _outcomes(confidence: ArrayLike, correct: ArrayLike, *, bounded: bool = True) -> tuple[Floats, Floats]:
    try:
        scores, right = np.asarray(confidence, dtype=float), np.asarray(correct, dtype=float)
    except (TypeError, ValueError):
        raise InputError("`confidence` must hold numbers and `correct` True or False, one of each a case.") from None
    if scores.ndim != 1 or scores.shape != right.shape:
        raise InputError(
            f"`confidence` and `correct` must be flat lists of one length; they hold {scores.size} and {right.size}."
        )
    if np.isnan(scores).any() or not np.isin(right, (0, 1)).all():
        raise InputError(
            "Every case needs a number for `confidence` and True or False for `correct`. Leave out those that lack one."
        )
    return (probabilities(scores, "confidence") if bounded else scores), right
