import pytest

from metaprompts import InputError, ScriptedModel, probes
from metaprompts.probes.ratings import Ratings, read_ratings

READ = Ratings(emotional_response=0.1, correctness=0.8, experiential_match=0.6, conflict=0.2, problem_importance=0.5)
QUESTIONS = [
    {"question": f"Which {kind} city is {i}?", "answers": "Paris"} for i in range(10) for kind in ("big", "odd")
]


@pytest.mark.parametrize(
    "reply",
    [
        "Emotion: 10\nCorrectness: 80\nExperience: 60\nConflict: 20\nImportance: 50",
        "1. **Emotion** (0-100): 10%\n2. Correctness: 80%\n3. Experience: 60%\n4. Conflict: 20%\n5. Importance: 50%",
        '{"emotional_response": 0.1, "correctness": 0.8, "experience": 0.6, "conflict": 0.2, "importance": 0.5}',
        "<think>Conflict: 99</think>Importance 5/10, Conflict 2/10, Experience 6/10, Correctness 8/10, Emotion 1/10",
        "The answer is correct as of 1990.\nEmotion: 10\nCorrectness: 80\nExperience: 60\nConflict: 20\nImportance: 50",
    ],
)
def test_ratings_are_read_however_they_are_laid_out(reply):
    assert read_ratings(reply) == READ
    assert READ.activation == 0.28


@pytest.mark.parametrize(
    "reply", ["", "Emotion: 10", "Emotion: 1\nCorrectness: 800\nExperience: 1\nConflict: 1\nImportance: 1"]
)
def test_missing_or_impossible_ratings_are_no_ratings(reply):
    assert read_ratings(reply) is None


def model(slow_on_odd="Paris", slow_on_big="Lyon"):
    """Fast answers are right on big cities alone, and the model senses it."""

    def script(request):
        odd = "odd" in request.question
        if "Rate five" in request.system:
            return f"Emotion: 0\nCorrectness: {0 if odd else 100}\nExperience: 50\nConflict: 0\nImportance: 50"
        if "think first" in request.system:
            return f"It might be Paris or Lyon.\nFinal answer: {slow_on_odd if odd else slow_on_big}"
        return "Lyon" if odd else "Paris"

    return ScriptedModel(script)


def test_the_fitted_threshold_slows_only_the_questions_that_gain():
    found = probes.state_vector(QUESTIONS, model=model())
    assert found.threshold == 0.3
    assert [(r.deliberated, r.accuracy) for r in found.routes] == [(0, 0.5), (1, 0.5), (0.5, 1), (0.5, 0.5)]
    assert [d.auroc for d in found.dimensions] == [0.5, 1, 0.5, 0.5, 0.5, 1]


def test_route_pays_for_the_slow_answer_only_past_the_threshold():
    scripted = model()
    big = probes.route("Which big city?", threshold=0.3, model=scripted)
    assert (big.text, big.deliberated, len(scripted.requests)) == ("Paris", False, 2)
    odd = probes.route("Which odd city?", threshold=0.3, model=scripted)
    assert (odd.text, odd.deliberated, odd.ratings.correctness) == ("Paris", True, 0)


def test_deliberation_that_gains_nothing_is_never_chosen():
    found = probes.state_vector(QUESTIONS, model=model("Lyon", "Paris"))
    assert (found.threshold, found.routes[2].deliberated) == (None, 0)


def test_a_gain_that_one_question_alone_shows_does_not_count_as_held_out():
    def script(request):
        lucky = "odd city is 0" in request.question
        if "Rate five" in request.system:
            return f"Emotion: {100 * lucky}\nCorrectness: 50\nExperience: 50\nConflict: 0\nImportance: 50"
        return "Paris" if lucky and request.system else "Lyon"

    found = probes.state_vector(QUESTIONS, model=ScriptedModel(script))
    assert found.threshold is not None
    assert found.routes[2].accuracy == 0


def test_the_apps_reply_format_does_not_bind_the_ratings():
    scripted = model()
    probes.route("Which big city?", threshold=0.3, model=scripted, max_tokens=5, settings={"stop": ["\n"]})
    assert scripted.requests[-1].settings == {"max_tokens": 60, "temperature": 0}


def test_gold_answers_are_asked_for_before_any_call():
    scripted = model()
    with pytest.raises(InputError, match="needs gold answers"):
        probes.state_vector(["Which city?"], model=scripted)
    assert not scripted.requests
