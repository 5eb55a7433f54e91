from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from benchmarks.utility_tax import factor_for, simulate
from metaprompts import metrics
from metaprompts.errors import InputError
from metaprompts.records import Hedge
from tests.support.arms import case, failure, punt

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
rows = st.lists(st.tuples(st.integers(0, 10).map(lambda n: n / 10), st.booleans()), min_size=1, max_size=30)
CONFIDENCE, CORRECT = [0.9, 0.8, 0.8, 0.4, 0.2], [True, True, False, True, False]


def test_figures_on_paper():
    assert metrics.auroc(CONFIDENCE, CORRECT) == approx(4.5 / 6)
    assert metrics.brier(CONFIDENCE, CORRECT) == approx((0.01 + 0.04 + 0.64 + 0.36 + 0.04) / 5)
    assert metrics.ece(CONFIDENCE, CORRECT) == approx((0.1 + 2 * 0.3 + 0.6 + 0.2) / 5)
    bins = [(each.low, each.count, each.accuracy) for each in metrics.reliability(CONFIDENCE, CORRECT)]
    assert bins == [(0.2, 1, 0), (0.4, 1, 1), (0.8, 2, 0.5), (0.9, 1, 1)]


def test_utility_on_paper():
    curve = [(p.threshold, p.utility, p.error) for p in metrics.utility_curve(CONFIDENCE, CORRECT)]
    assert curve == [(None, 0, 0), (0.9, 0.2, 0), (0.8, 0.4, 0.2), (0.4, 0.6, 0.2), (0.2, 0.6, 0.4)]
    assert metrics.utility_tax(CONFIDENCE, CORRECT) == approx(2 / 3)
    assert metrics.utility_tax(CONFIDENCE, CORRECT, target_error=0.2) == 0
    assert metrics.abstention_threshold(CONFIDENCE, CORRECT, 0.5).threshold == 0.4


def test_a_threshold_cannot_part_equal_confidences():
    assert metrics.utility_tax([1] * 10, [True] * 9 + [False]) == 1
    assert metrics.auroc([1] * 10, [True] * 9 + [False]) == 0.5


@quick
@given(rows)
def test_auroc_counts_pairs(cases):
    pairs = [(a > b) + (a == b) / 2 for a, right in cases if right for b, other in cases if not other]
    assert metrics.auroc(*zip(*cases, strict=True)) == (approx(fmean(pairs)) if pairs else None)


@quick
@given(rows, st.sampled_from([0, 0.05, 0.2, 1]))
def test_the_tax_is_that_of_the_best_threshold(cases, target):
    given_at = [[right for score, right in cases if score >= cut / 10] for cut in range(12)]
    kept = max(sum(given) for given in given_at if given.count(False) / len(cases) <= target)
    total = sum(given_at[0])
    assert metrics.utility_tax(*zip(*cases, strict=True), target) == (approx(1 - kept / total) if total else None)


@quick
@given(rows)
def test_smooth_ece_lies_between_the_mean_bias_and_the_mean_miss(cases):
    residuals = np.array([right - score for score, right in cases])
    assert abs(residuals.mean()) - 1e-6 <= metrics.smooth_ece(*zip(*cases, strict=True)) <= abs(residuals).mean() + 1e-6


def test_smooth_ece_does_not_jump_at_a_bins_edge():
    confidence, correct = [0.499, 0.501] * 50, [False, True] * 50
    assert metrics.ece(confidence, correct) == approx(0.499)
    # Two opposite spikes of 0.2495, 0.002 apart, leave 0.2495 * 0.002 * sqrt(2 / pi) / width; that equals the width.
    assert metrics.smooth_ece(confidence, correct) == approx((0.2495 * 0.002 * (2 / np.pi) ** 0.5) ** 0.5, rel=0.02)
    assert metrics.smooth_ece([1.0] * 4, [True, True, True, False]) == approx(0.25)


def test_recalibration_mends_overconfidence():
    rng = np.random.default_rng(0)
    confidence = rng.random(5000)
    correct = rng.random(5000) < confidence**3
    fitted = metrics.recalibrate(confidence, correct)
    assert metrics.ece(confidence, correct) > 0.2 and fitted.ece < 0.03
    assert fitted([0.2, 0.5, 0.8]) == approx([0.008, 0.125, 0.512], abs=0.06)


def test_recalibration_is_scored_on_cases_that_it_has_not_seen():
    rng = np.random.default_rng(0)
    confidence, correct = rng.random(40), rng.random(40) < 0.5
    fitted = metrics.recalibrate(confidence, correct)
    assert fitted.brier > metrics.brier(fitted(confidence), correct)
    assert metrics.recalibrate(CONFIDENCE, CORRECT) is None


@pytest.mark.parametrize(
    ("factor", "area", "tax"), [(1, 0.71, 0.54), (factor_for(0.85), 0.85, 0.28), (factor_for(0.95), 0.95, 0.06)]
)
def test_the_published_simulation(factor, area, tax):
    drawn = simulate(factor, 40_000, seed=0)
    assert metrics.auroc(*drawn) == approx(area, abs=0.01)
    assert metrics.utility_tax(*drawn) == approx(tax, abs=0.02)


@pytest.mark.parametrize(
    "arguments", [([0.5], [1, 0]), ([None], [1]), ([0.5], [None]), ([0.5], ["yes"]), ([0.5], [1], 5)]
)
def test_bad_values_are_refused(arguments):
    with pytest.raises(InputError):
        metrics.utility_tax(*arguments)


def test_a_runs_punts_count_among_all_questions_and_its_failures_do_not():
    cases = [case(0, 1, 0.9, correct=True), case(1, 1, 0.1, correct=False), punt(2, correct=False), failure(3)]
    found = metrics.calibrate(cases)
    assert (found.confidence.auroc, found.decisiveness.auroc) == (1, 0.5)
    assert (found.confidence.recommended.threshold, found.confidence.recommended.utility) == approx((0.9, 1 / 3))
    assert metrics.calibrate([case(0, 1, 1)]) is None


def test_phrases_show_what_stood_behind_them():
    def hedged(phrase, believed, correct):
        made = case(0, 0.7, believed, correct=correct)
        return replace(made, assertions=(replace(made.assertions[0], hedges=(Hedge(phrase=phrase, value=0.7),)),))

    first, second = metrics.phrase_table(
        [hedged("It’s likely,", 0.2, True), hedged("likely", 0.6, False), case(0, 1, 1)]
    )
    assert (first.phrase, first.count, first.accuracy) == ("likely", 2, 0.5)
    assert (first.share, first.confidence) == approx((2 / 3, 0.4))
    assert (second.phrase, second.accuracy) == ("(no hedge)", None)
