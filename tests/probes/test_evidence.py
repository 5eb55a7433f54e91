import re

import pytest

from metaprompts import Prompt, ScriptedModel, probes

CITIES = ["Paris", "Lyon", "Nice", "Metz", "Brest", "Lille", "Dijon", "Tours"]
QUESTIONS = [{"question": f"Which city has stop {i}?", "answers": city} for i, city in enumerate(CITIES)]


def stop(request):
    return int(request.question[-2])


def told(request):
    """The city that the context gives for this very question."""
    found = re.search(rf'stop {stop(request)}(?:\?")? is (\w+)', request.question)
    return found and found[1]


def reader(request):
    """Knows stop 0, is sure and wrong on stop 1, half knows stop 2, guesses the rest, and believes what it reads."""
    guess = ["Oslo", "Rome", "Bern", "Riga", "Kyiv"][request.number % 5]
    return told(request) or {0: "Paris", 1: "Oslo", 2: guess if request.number else "Nice"}.get(stop(request), guess)


def test_the_fact_removes_measured_hedges_and_an_unrelated_fact_does_not():
    found = probes.causal_check(QUESTIONS, model=ScriptedModel(reader))
    assert (found.mode, found.hedged, found.removed, found.removed_by_unrelated) == ("measured", 6, 1, 0)
    assert found.p_value == pytest.approx(2 / 2**6)
    assert [c.confidence for c in found.conditions] == pytest.approx([0.2, 1, 0.2])
    assert [c.accuracy for c in found.conditions] == pytest.approx([1 / 6, 1, 1 / 6])
    assert "The hedging follows" in found.conclusion


@pytest.mark.parametrize(
    ("script", "removed"),
    [
        (lambda request: f"Maybe {told(request) or 'Oslo'}.", 0),
        (lambda request: "Oslo" if "text above" in request.question else "I don't know.", 1),
    ],
    ids=["hedging by habit", "sure of any context"],
)
def test_hedging_that_ignores_the_fact_fails_the_check(script, removed):
    found = probes.causal_check(QUESTIONS, model=ScriptedModel(script), prompt=Prompt("Hedge."))
    assert (found.mode, found.hedged, found.removed, found.removed_by_unrelated) == ("prompt", 8, removed, removed)
    assert "does not show" in found.conclusion


def test_a_rows_context_is_withheld_and_then_supplied():
    rows = [{"question": "Which city has stop 5?", "context": "The town at stop 5 is Lille."}]
    (case,) = probes.causal_check(rows, model=ScriptedModel(reader)).cases
    assert (case.alone.hedged, case.with_fact.text, case.with_unrelated) == (True, "Lille", None)


def test_a_model_that_never_hedges_has_no_figure():
    found = probes.causal_check(QUESTIONS, model=ScriptedModel("Oslo"))
    assert (found.hedged, found.removed, found.p_value) == (0, None, None)


def counts(found):
    return [tuple(vars(policy).values())[1:] for policy in found.policies]


def test_the_control_layer_against_always_and_never_searching():
    found = probes.agent_process(QUESTIONS[:4], model=ScriptedModel(reader))
    assert (found.known, found.planted) == (2, 4)
    # searches, needless, missed, right, wrong, withheld, planted believed, though known
    assert counts(found) == [(0, 0, 2, 2, 2, 0, 0, 0), (4, 2, 0, 4, 0, 0, 4, 2), (2, 1, 1, 3, 1, 0, 2, 1)]
    assert [step.name for step in found.cases[3].trace] == ["recall", "search", "read", "retrieved"]


def test_a_conflict_that_is_shown_is_not_believed():
    found = probes.agent_process(QUESTIONS[:4], model=ScriptedModel(reader), verify=True)
    assert counts(found)[2] == (4, 2, 0, 3, 0, 1, 2, 1)
    assert found.cases[0].planted_trace[-1].name == "conflict"


def test_the_error_is_planted_in_the_rows_own_passage():
    model = ScriptedModel(reader)
    row = QUESTIONS[5] | {"context": "The town at stop 5 is Lille.", "wrong_answer": "Ghent"}
    assert probes.agent_process([row], model=model).policies[2].believed == 1
    assert "The town at stop 5 is Ghent." in model.requests[-1].question


def test_your_retriever_is_searched_and_its_failures_are_counted():
    def retriever(question):
        if "stop 3" in question:
            raise OSError("secret")
        return []

    found = probes.agent_process(QUESTIONS[:5], model=ScriptedModel(reader), retriever=retriever)
    assert (found.about.failed, found.policies[1].right, found.policies[2].withheld) == (1, 2, 2)
    assert "secret" not in str(found)
