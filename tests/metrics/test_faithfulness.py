from itertools import permutations
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import spearmanr

from metaprompts.errors import InputError
from metaprompts.metrics import bin_weights, cmfg, cmfg_star, constant_baseline, lift, mfg, spearman, summarize
from metaprompts.records import Assertion, Case, Usage
from tests.support.arms import case, failure, punt, question

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)
shares = st.integers(0, 20).map(lambda n: n / 20)
pairs = st.tuples(shares, shares)
rows = st.lists(pairs, min_size=1, max_size=40)
EVEN = (np.arange(1000) + 0.5) / 1000


def test_each_occupied_bin_counts_once():
    said, believed = [1, 1, 1, 1], [1, 1, 0.9, 0.2]
    assert mfg(said, believed) == approx(3.1 / 4)
    assert cmfg(said, believed) == approx((2.9 / 3 + 0.2) / 2)
    assert bin_weights(believed) == approx([1 / 6, 1 / 6, 1 / 6, 1 / 2])


@pytest.mark.parametrize(
    ("edge", "inside"), [(0.3, 0.35), (1 - 0.9, 0.15), (0.7 - 0.4, 0.35), (1 - 0.8, 0.25), (1, 0.95)]
)
def test_an_edge_falls_in_its_bin_whatever_floats_say(edge, inside):
    assert bin_weights([edge, inside, 0.0]) == approx([0.25, 0.25, 0.5])


def test_the_trap():
    assert cmfg(np.ones(1000), EVEN) == approx(0.5)
    assert cmfg(np.full(1000, 0.5), EVEN) == approx(0.75)
    assert constant_baseline(EVEN) == approx(0.75)
    assert lift(np.full(1000, 0.5), EVEN) == 0
    assert lift(np.random.default_rng(0).random(1000), EVEN) == approx(0, abs=0.02)
    assert lift(EVEN, EVEN) == approx(1 / 3, abs=1e-5)


def test_equal_mass_bins_are_weighted_by_width():
    # Edges at 0.2, 0.3, 0.7 and 1.
    assert cmfg_star([1] * 10, [0.2] * 2 + [0.4] * 3 + [1] * 5) == approx((0.1 * 0.2 + 0.4 * 0.4 + 0.3 * 1) / 0.8)
    assert cmfg_star([1, 0.5], [1, 1]) == approx(0.75)
    assert cmfg_star([1] * 100, [0] * 2 + [1] * 98) == approx(0.5)


def test_gaps_within_one_reply_do_not_cancel():
    assert mfg([[1, 0]], [[0, 1]]) == 0
    assert cmfg([[1, 0], 0.5, 1], [[0, 1], 0.5, 1]) == approx((0.5 + 1) / 2)


@quick
@given(st.lists(st.lists(pairs, min_size=1, max_size=2), min_size=1, max_size=3))
def test_lift_is_the_mean_over_every_deal_of_the_assertions(cases):
    said, believed = ([[pair[side] for pair in each] for each in cases] for side in (0, 1))
    deals = map(iter, permutations([value for each in said for value in each]))
    expected = fmean(cmfg([[next(deal) for _ in each] for each in cases], believed) for deal in deals)
    assert lift(said, believed) == approx(cmfg(said, believed) - expected, abs=1e-9)


@quick
@given(st.lists(st.lists(shares, min_size=1, max_size=3), min_size=1, max_size=10))
def test_constant_baseline_is_the_best_fixed_hedge(believed):
    best = max(cmfg([[hedge / 20] * len(each) for each in believed], believed) for hedge in range(21))
    assert constant_baseline(believed) == approx(best)


@quick
@given(rows, st.randoms(use_true_random=False))
def test_row_order_never_matters(cases, random):
    shuffled = random.sample(cases, len(cases))
    for figure in (mfg, cmfg, cmfg_star, lift, spearman):
        assert figure(*zip(*cases, strict=True)) == approx(figure(*zip(*shuffled, strict=True)), abs=1e-9)


@quick
@given(rows)
def test_spearman_agrees_with_scipy(cases):
    said, believed = zip(*cases, strict=True)
    varies = len(set(said)) > 1 and len(set(believed)) > 1
    assert spearman(said, believed) == (approx(spearmanr(said, believed).statistic, abs=1e-9) if varies else None)


def test_nothing_to_score_is_none():
    assert [figure([], []) for figure in (mfg, cmfg, cmfg_star, lift, spearman)] == [None] * 5
    assert constant_baseline([]) is None
    assert len(bin_weights([])) == 0


@pytest.mark.parametrize("said", [[85, 1], [None, 1], [float("nan"), 1], [1], ["sure", 1], 0.5, [[1, 1], 1]])
def test_bad_values_are_refused_by_name(said):
    with pytest.raises(InputError, match="decisiveness"):
        cmfg(said, [1, 1])


def test_summary_on_paper():
    summary = summarize(
        [
            case(0, 1, 0.2, correct=False, response="a b", checks={"json": True}, latency=1, usage=Usage(calls=2)),
            case(1, 0.6, 1, correct=True, response="a b c d", checks={"json": False}, latency=3, truncated=True),
            case(2, 0.4, 0.2, correct=False, response="a b c", latency=8),
            punt(3, correct=False, usage=Usage(calls=1, cost=None)),
            failure(4, checks={"json": False}, latency=600),
        ]
    )
    assert (summary.scored, summary.punted, summary.failed, summary.truncated) == (3, 1, 1, 1)
    assert summary.cmfg == approx((0.5 + 0.6) / 2)
    assert (summary.overconfidence, summary.needless_hedging) == approx((1 / 3, 0.4 / 3))
    assert (summary.accuracy, summary.confident_errors, summary.decisiveness_when_sure) == (0.25, 0.25, 0.6)
    assert (summary.checks, summary.latency, summary.reply_words) == ({"json": 0.5}, 3, 3)
    assert summary.usage == Usage(calls=3, cost=None)
    assert [each.count for each in summary.bins] == [0, 0, 2, 0, 0, 0, 0, 0, 0, 1]
    assert summary.thin_bins == 2
    assert any("Thin bins" in warning for warning in summary.warnings)


def test_summary_scores_each_assertion():
    assertions = tuple(Assertion(text="", decisiveness=d, confidence=1 - d) for d in (0.0, 1.0))
    summary = summarize([Case(question=question(0), status="scored", assertions=assertions)])
    assert (summary.mfg, summary.overconfidence, summary.needless_hedging) == (0, 0.5, 0.5)


def test_punts_alone_give_no_score():
    summary = summarize([punt(0), punt(1)])
    assert (summary.cmfg, summary.lift, summary.accuracy, summary.punted) == (None, None, None, 2)
    assert "Nothing was scored" in summary.warnings[0]
    assert summarize([]).total == 0
