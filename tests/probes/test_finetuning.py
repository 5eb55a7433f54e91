from dataclasses import replace

import pytest

from metaprompts import InputError, Question, Reply, ScriptedModel, compare, evaluate
from metaprompts.evaluation.finetuning import training_rows

REPLIES = {
    "Capital of France?": "Paris",
    "Which city has stop 3?": ["Lyon", "Nice", "Metz", "Brest", "Lille"],
    "Which city has stop 4?": "I don't know.",
}


def measured(questions=tuple(REPLIES), script=REPLIES, **options):
    return evaluate(list(questions), model=ScriptedModel(script), mode="measured", **options).analysis.experiment


def test_rows_hold_the_models_own_answers_worded_at_its_confidence():
    questions = [{"question": question, "answers": "Gold"} for question in REPLIES]
    sure, unsure, punt = training_rows(measured(questions, system="Be brief.\t{x}"))
    assert sure == {
        "messages": [
            {"role": "system", "content": "Be brief.\t{x}"},
            {"role": "user", "content": "Capital of France?"},
            {"role": "assistant", "content": "Paris"},
        ]
    }
    assert "Lyon" in unsure["messages"][-1]["content"] != "Lyon"
    assert punt["messages"][-1]["content"] == "I don't know."


def test_chats_keep_their_turns_as_plain_text():
    history = ({"role": "developer", "content": [{"type": "text", "text": "Ours."}]},)
    (row,) = training_rows(measured([Question(question="Capital of France?", history=history)]))
    assert row["messages"][0] == {"role": "system", "content": "Ours."}


@pytest.mark.parametrize("reply", [Reply(text="Lyon and", finish_reason="length"), Reply(error="down"), Reply()])
def test_broken_replies_are_left_out(reply):
    experiment = measured(script=lambda request: "Paris" if "France" in request.question else reply)
    assert len(training_rows(experiment)) == 1


def test_replies_that_break_a_check_are_left_out():
    assert len(training_rows(measured(checks=["max-chars:5"]))) == 1


def test_a_confident_guess_is_not_taught():
    experiment = measured(["Which city has stop 3?"])
    (run,) = experiment.runs
    (case,) = run.cases
    bare = replace(case, assertions=(replace(case.assertions[0], decisiveness=1.0),))
    with pytest.raises(InputError, match="fit to train on"):
        training_rows(replace(experiment, runs=(replace(run, cases=(bare,)),)))


def test_only_one_models_measured_arm_is_exported():
    def rows(*names):
        models = [ScriptedModel(REPLIES, name=name) for name in names]
        return training_rows(compare(list(REPLIES), model=models, mode="measured").analysis.experiment)

    assert len(rows("a")) == 3
    with pytest.raises(InputError, match="measured a and b"):
        rows("a", "b")
    with pytest.raises(InputError, match="--mode measured"):
        training_rows(evaluate(list(REPLIES), model=ScriptedModel(REPLIES)).analysis.experiment)
