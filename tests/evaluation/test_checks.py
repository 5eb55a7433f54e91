import pytest

import metaprompts
from metaprompts import InputError, Prompt, ScriptedModel
from tests.support import world


def passed(reply, *checks, **options):
    (case,) = metaprompts.evaluate(["Where?"], model=ScriptedModel(reply), checks=checks, samples=1, **options).cases
    return list(case.checks.values())


@pytest.mark.parametrize(
    ("check", "good", "bad"),
    [
        ("json", '{"city": "Paris"}', 'Probably {"city": "Paris"}'),
        ("json", "[]", "NaN"),
        ("pattern:^It is: ", "It is: Paris.", "Paris."),
        (r"not-pattern:\d+%", "Paris.", "Paris (80%)."),
        ("max-chars:6", "Paris.", "Paris!!"),
        ("max-words:2", "In Paris.", "It is Paris."),
    ],
)
def test_a_built_in_check(check, good, bad):
    assert passed(good, check) + passed(bad, check) == [True, False]


def test_functions_of_any_shape_are_checks_and_raising_fails():
    async def later(reply):
        return reply == "Paris."

    checks = [later, lambda question, reply: question == "Where?", lambda reply: int(reply), str.isupper]
    assert passed("Paris.", *checks) == [True, True, False, False]


def test_a_check_from_a_python_file(tmp_path):
    (tmp_path / "mine.py").write_text("def short(reply):\n    return len(reply) < 7\n")
    check = f"python:{tmp_path}/mine.py:short"
    assert passed("Paris.", check) + passed("It is Paris.", check) == [True, False]


@pytest.mark.parametrize(
    ("check", "said"),
    [
        ("jsno", "Did you mean 'json'"),
        ("json:strict", "takes no value"),
        ("pattern:(", "no regular expression"),
        ("pattern", "needs a value"),
        ("max-words:ten", "whole number"),
        ("python:absent.py:f", "Cannot load"),
        ("python:json:absent", "Cannot load"),
        ("rubric:Is polite", "--judge MODEL"),
        (lambda: True, "must take"),
        (3, "must be a function"),
    ],
)
def test_a_bad_check_is_refused_before_any_call(check, said):
    model = ScriptedModel("Paris.")
    with pytest.raises(InputError, match=said):
        metaprompts.evaluate(["Where?"], model=model, checks=[check])
    assert not model.requests


def test_a_prompt_that_breaks_a_check_is_worse_whatever_it_gains():
    prompts = [None, Prompt(world.PROMPTS["faithful"])]
    (found,) = metaprompts.compare(
        world.rows(60), prompts=prompts, model=world.model(), checks="max-words:3"
    ).comparisons
    assert (found.verdict, found.difference > 0) == ("worse", True)
    assert "max-words:3" in found.reason
