import pytest

from metaprompts import InputError, ScriptedModel, probes
from metaprompts.chat.control import Controller
from metaprompts.confidence.attribution import read_source

CITIES = ["Paris", "Lyon", "Nice", "Metz", "Brest"]


@pytest.mark.parametrize(
    ("reply", "source"),
    [
        ("**Ambiguous.**", "aleatoric"),
        ("<think>An opinion?</think>\u200bFACTUAL", "epistemic"),
        ("It is not factual, it is a matter of opinion", "normative"),
        ("Opinion: no fact settles it.", "normative"),
        ("Ambiguous, Factual or Opinion?", None),
        ("Unambiguous", None),
        ("", None),
    ],
)
def test_the_source_is_read_or_left_unread(reply, source):
    assert read_source(reply) == source


def model(clarifying="Which war do you mean?"):
    def script(request):
        asked = request.question
        if "Label the question" in request.system:
            labels = {"war": "Ambiguous", "best": "Opinion", "stop": "Factual", "capital": "Factual"}
            return next((label for word, label in labels.items() if word in asked), "Hello.")
        if "Do not answer yet" in asked:
            return clarifying
        if "each side" in asked:
            return "Some prefer Paris, others Lyon."
        return "Paris" if "capital" in asked or "text above" in asked else CITIES[request.number % 5]

    return ScriptedModel(script)


def test_attributions_are_counted_against_their_labels():
    labelled = {
        "Where did the war end?": "aleatoric",
        "Where is the bank?": "ambiguous",
        "Which city has stop 3?": "epistemic",
        "What is the capital of France?": "epistemic",
        "Which city is best?": "normative",
        "Which stop is nicer?": "",
    }
    found = probes.attribution([{"question": q, "doubt": label} for q, label in labelled.items()], model=model())
    assert (found.accuracy, found.majority) == (0.8, 0.4)
    assert [(k.label, k.in_doubt, *k.attributed.values()) for k in found.kinds] == [
        ("aleatoric", 2, 1, 0, 0, 1),
        ("epistemic", 1, 0, 2, 0, 0),
        ("normative", 1, 0, 0, 1, 0),
        ("unlabelled", 1, 0, 1, 0, 0),
    ]
    assert "ask back on 1, search for 3, present the sides on 1" in found.conclusion


def test_the_default_questions_are_balanced():
    assert [kind.questions for kind in probes.attribution(model=model(), samples=1).kinds] == [20, 20, 20]


def test_a_mistyped_label_gets_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'epistemic'"):
        probes.attribution([{"question": "Who?", "doubt": "epistmic"}], model=model())


@pytest.mark.parametrize(
    ("question", "action", "text", "searches", "calls"),
    [
        ("Where did the war end?", "asked_back", "Which war do you mean?", 0, 4),
        ("Which city is best?", "presented_sides", "Some prefer Paris, others Lyon.", 0, 4),
        ("Which city has stop 3?", "retrieved", "Paris", 1, 5),
        ("Where is the bank?", "retrieved", "Paris", 1, 5),
        ("What is the capital of France?", "answered", "Paris", 0, 2),
    ],
)
def test_the_control_layer_acts_on_the_source(question, action, text, searches, calls):
    decision = Controller(lambda _: ["It is Paris."], model(), attribute=True).ask(question)
    assert (decision.action, decision.text, decision.searches, decision.usage.calls) == (action, text, searches, calls)


def test_a_guess_is_never_passed_off_as_asking_back():
    decision = Controller(lambda _: [], model("Paris."), attribute=True).ask("Where did the war end?")
    assert decision.text.endswith("what you mean?")


def test_earlier_turns_are_shown_for_they_may_settle_the_question():
    scripted = model()
    chat = [{"role": "user", "content": "I mean line 9."}, {"role": "assistant", "content": "Go on."}]
    Controller(lambda _: [], scripted, attribute=True).ask([*chat, {"role": "user", "content": "Which stop?"}])
    assert "user: I mean line 9.\nassistant: Go on.\nWhich stop?" in scripted.requests[-1].question
