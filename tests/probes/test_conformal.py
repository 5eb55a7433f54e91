import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from metaprompts import InputError, Reply, ScriptedModel, evaluate, probes
from metaprompts.metrics.conformal import conformal_threshold, nonconformity, reachable_coverage, split_coverage

NINE = [0.9, 0.1, 0.5, 0.3, 0.7, 0.2, 0.4, 0.6, 0.8]


@pytest.mark.parametrize(("coverage", "threshold"), [(0.7, 0.7), (0.71, 0.8), (0.9, 0.9), (0.91, None), (1e-12, 0.1)])
def test_the_threshold_is_the_conformal_quantile(coverage, threshold):
    assert conformal_threshold(NINE, coverage) == threshold


def test_a_question_without_a_correct_sample_caps_the_coverage():
    scores = [*NINE[:7], nonconformity([(0.1, False)]), nonconformity([])]
    assert scores[-2:] == [math.inf, math.inf]
    assert reachable_coverage(scores) == 0.7
    assert (conformal_threshold(scores, 0.7), conformal_threshold(scores, 0.71)) == (0.9, None)


@given(st.lists(st.sampled_from([0.1, 0.2, 0.5, 3.0, math.inf]), min_size=2, max_size=30), st.floats(0.01, 0.99))
def test_leaving_each_question_out_covers_at_least_the_target(scores, coverage):
    thresholds = [conformal_threshold(scores[:i] + scores[i + 1 :], coverage) for i in range(len(scores))]
    covered = sum(threshold is None or score <= threshold for score, threshold in zip(scores, thresholds, strict=True))
    assert covered / len(scores) >= coverage - 1e-9


def test_held_out_coverage_is_just_above_the_target():
    rng = random.Random(0)
    level = split_coverage([[(rng.random(), True), (rng.random(), False)] for _ in range(100)], 0.8, splits=1000)
    assert level.coverage == pytest.approx(41 / 51, abs=0.01)
    assert level.low < 0.8 < level.high
    assert 1.4 < level.set_size < 1.8


def test_an_unreachable_target_reports_the_coverage_really_had():
    level = split_coverage([[(0.2, True)], [(0.2, False)]] * 20, 0.9)
    assert (level.out_of_reach, level.set_size) == (1, 1)
    assert level.coverage == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("coverage", [0, 1, 90, math.nan])
def test_a_coverage_that_is_no_share_is_refused(coverage):
    with pytest.raises(InputError, match=r"such as 0\.9"):
        probes.conformal(coverage=coverage)


SAMPLES = ["Lyon", "It is Lyon.", "Probably Lyon", "Lyon", "Lyon", "Paris", "Paris.", "Paris", "Nice", "I don't know."]


def rows(*gold):
    return [{"question": f"Which city has stop {i}?", "answers": g, "samples": SAMPLES} for i, g in enumerate(gold)]


def test_recorded_samples_are_grouped_by_meaning_and_need_no_model():
    found = probes.conformal(rows(*["Lyon"] * 6, *["Paris"] * 2, "Metz", ""), coverage=0.8, model="no/such-model")
    assert (found.score, found.threshold, found.reachable, found.unanswered) == ("frequency", 0.7, 0.8, 1)
    assert {case.answers for case in found.cases} == {("Lyon", "Paris")}
    assert [case.covered for case in found.cases[-3:]] == [True, False, None]
    unused, close = found.about.warnings
    assert "--model was not called" in unused
    assert "near the limit" in close


def test_out_of_reach_is_said_with_its_cause():
    found = probes.conformal(rows(*["Lyon"] * 6, *["Metz"] * 3))
    assert found.threshold is None
    assert "no sample is correct on 3 questions. The most that can be guaranteed is 60.0%" in found.conclusion
    assert "too few questions" in probes.conformal(rows("Lyon", "Lyon")).conclusion
    with pytest.raises(InputError, match="out of reach"):
        probes.answer_set("Which city?", threshold=found.threshold, score=found.score)


def with_logprobs(request):
    text, logprob = [("Lyon", -0.25), ("Paris", -1.0), ("Nice", -2.0)][request.number % 3]
    return Reply(text=text, tokens=((text, logprob), (".", logprob)) if request.settings.get("logprobs") else ())


ASKED = [{"question": f"Which city has stop {i}?", "answers": "Paris"} for i in range(10)]


def test_entropy_scores_the_answers_where_there_are_log_probabilities():
    model = ScriptedModel(with_logprobs)
    found = probes.conformal(ASKED, model=model, samples=3)
    assert (found.score, found.threshold) == ("entropy", 2.0)
    new = probes.answer_set("Which city is new?", threshold=found.threshold, score=found.score, model=model, samples=3)
    assert new == ("Lyon", "Paris")
    assert probes.conformal(ASKED, model=model, samples=3, score="frequency").threshold == pytest.approx(2 / 3)


def test_frequency_stands_in_without_log_probabilities():
    model = ScriptedModel("Paris")
    assert probes.conformal(ASKED, model=model).score == "frequency"
    with pytest.raises(InputError, match="--score frequency"):
        probes.conformal(ASKED, model=model, score="entropy")


def test_a_saved_run_gives_its_samples():
    model = ScriptedModel("Paris", name="mine")
    saved = evaluate(ASKED, model=model, samples=4).save()
    found = probes.conformal(saved)
    assert (found.about.model, found.about.samples, found.threshold) == ("mine", 4, 0)
