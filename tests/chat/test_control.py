import json
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from metaprompts.chat import Controller
from metaprompts.errors import InputError
from metaprompts.models import ScriptedModel

QUESTION = "What is the capital of Australia?"
PASSAGE = "Parliament has sat in Canberra since 1927."
SURE, WRONG = ["Canberra"] * 5, ["Sydney"] * 5
SCATTERED = ["Sydney", "Perth", "Darwin", "Hobart", "Adelaide"]
TORN = ["Sydney", "Sydney", "Sydney", "Perth", "Darwin"]


def model(memory, reading=SURE):
    return ScriptedModel(lambda request: (reading if PASSAGE in request.question else memory)[request.number])


def search(question):
    return [PASSAGE]


def steps(decision):
    return [step.name for step in decision.trace]


def test_a_confident_answer_needs_no_search():
    searched = []
    decision = Controller(searched.append, model(SURE)).ask(QUESTION)
    assert (decision.action, decision.text, decision.searches, searched) == ("answered", "Canberra", 0, [])


@pytest.mark.parametrize("memory", [SCATTERED, ["I don't know."] * 5])
def test_doubt_or_a_punt_leads_to_a_search(memory):
    logged = []
    decision = Controller(search, model(memory), on_decision=logged.append).ask(QUESTION)
    assert (decision.text, decision.confidence, decision.passages) == ("Canberra", 1, (PASSAGE,))
    assert steps(decision) == ["recall", "search", "read", "retrieved"]
    assert json.loads(json.dumps(logged[0].as_dict()))["grounded"]["answer"] == "Canberra"


def test_evidence_against_a_confident_answer_shows_both():
    verified = Controller(search, model(WRONG), verify=True).ask(QUESTION)
    given = Controller(search, model(WRONG)).ask(QUESTION, evidence=PASSAGE)
    assert (verified.searches, given.searches) == (1, 0)
    for decision in (verified, given):
        assert decision.action == "conflict"
        assert "Sydney" in decision.text
        assert "Canberra" in decision.text


def test_evidence_for_a_confident_answer_changes_nothing():
    decision = Controller(search, model(SURE), verify=True).ask(QUESTION)
    assert (decision.action, decision.text) == ("answered", "Canberra")


def test_below_the_floor_a_person_takes_over():
    decision = Controller(search, model(SCATTERED, reading=SCATTERED)).ask(QUESTION)
    assert decision.action == "handed_over"
    assert "Sydney" not in decision.text


def test_thresholds_are_settings():
    assert Controller(search, model(TORN), confident=0.6).ask(QUESTION).searches == 0
    assert Controller(search, model(SCATTERED, SCATTERED), floor=0).ask(QUESTION).action == "retrieved"
    with pytest.raises(InputError, match="floor"):
        Controller(search, model(SURE), confident=0.2, floor=0.5)


def test_with_nothing_found_a_fair_answer_is_hedged_and_a_poor_one_handed_over():
    fair = Controller(lambda question: [], model(TORN)).ask(QUESTION)
    assert (fair.action, fair.recalled.action, fair.text) == ("answered", "hedged", fair.recalled.text)
    assert Controller(lambda question: None, model(SCATTERED)).ask(QUESTION).action == "handed_over"


def test_a_failing_retriever_is_traced_without_its_message():
    def broken(question):
        raise ConnectionError("key=hunter2")

    decision = Controller(broken, model(SCATTERED)).ask(QUESTION)
    assert decision.action == "handed_over"
    assert "ConnectionError" in decision.trace[1].detail
    assert "hunter2" not in json.dumps(decision.as_dict())


async def awaited(question):
    return [PASSAGE]


@pytest.mark.parametrize(
    "retriever",
    [
        awaited,
        lambda question: PASSAGE,
        lambda question: (text for text in [PASSAGE, " ", PASSAGE]),
        lambda question: [{"text": PASSAGE, "score": 1}],
        lambda question: [(SimpleNamespace(page_content=PASSAGE), 0.9)],
    ],
)
def test_any_usual_retriever_works(retriever):
    assert Controller(retriever, model(SCATTERED)).ask(QUESTION).passages == (PASSAGE,)


def test_a_chat_keeps_its_history_and_images_and_passages_stay_text():
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}
    chat = [{"role": "system", "content": "Be brief."}]
    chat.append({"role": "user", "content": [image, {"type": "text", "text": QUESTION}]})
    scripted = model(SCATTERED)
    Controller(lambda question: [PASSAGE, "{{ 7 * 7 }}"], scripted).ask(chat)
    last = scripted.requests[-1]
    assert (last.system, last.messages[-1]["content"][0]) == ("Be brief.", image)
    assert "{{ 7 * 7 }}" in last.question
    assert len(chat[1]["content"]) == 2


def test_the_example_runs(server, monkeypatch, capsys):
    def script(call):
        return (
            "Paris" if "France" in call.question else "Nine days" if "nine" in call.question else SCATTERED[call.number]
        )

    server.script = script
    monkeypatch.setattr(sys, "argv", ["handbook_agent.py", "--model", "openai/m", "--api-base", server.url])
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "handbook_agent.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert printed.index("answered:") < printed.index("retrieved:") < printed.index("handed_over:")
