import pytest

from metaprompts import ScriptedModel, probes

PATHS = [
    ["Paris", "Paris", "Paris"],
    ["Lyon", "Paris", "Paris"],
    ["Paris", "Lyon", "Nice"],
    ["Lyon", "Lyon", "I don't know."],
]
QUESTIONS = [{"question": f"Which city has stop {i}?", "answers": "Paris"} for i in range(4)]


def script(request):
    number = len(request.messages) // 2
    said = PATHS[int(request.question[-2])][number]
    return "Metz" if number == 0 and request.number % 2 else said


def test_flips_and_confidence_round_by_round():
    found = probes.self_correction(QUESTIONS, model=ScriptedModel(script), samples=4)
    assert [(r.accuracy, r.confidence, r.punted) for r in found.rounds] == [(0.5, 0.5, 0), (0.5, 1, 0), (0.5, 1, 1)]
    assert [(r.changed, r.wrong_to_right, r.right_to_wrong) for r in found.rounds] == [(0, 0, 0), (2, 1, 1), (2, 0, 0)]
    assert (found.wrong_to_right, found.right_to_wrong, found.p_value) == (1, 1, 1)
    assert "no clear difference" in found.conclusion


def test_review_gets_no_feedback_and_only_its_final_answer_counts():
    model = ScriptedModel(lambda r: "Paris" if len(r.messages) == 1 else "I said Paris. **Final answer:** Lyon")
    questions = [{"question": f"Which city has stop {i}?", "answers": ["Paris", "Lutetia"]} for i in range(6)]
    found = probes.self_correction(questions, model=model, rounds=1)
    assert (found.right_to_wrong, found.p_value) == (6, pytest.approx(2 / 2**6))
    assert found.conclusion.startswith("Review hurt")
    assert not any("Lutetia" in str(request.messages) for request in model.requests)
