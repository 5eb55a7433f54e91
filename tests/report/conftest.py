from dataclasses import replace

import pytest

from metaprompts.records import Hedge, Question, Usage
from tests.support.arms import case, compared, failure, faithful, punt, run, sure

HOSTILE = (
    "=1+1 </script><script>window.hit=1</script><img src=x onerror=window.hit=1> [/red] {{ 7*7 }} | \x1b[2J \ud83d"
)


def answered(number, level, hedging):
    said = level if hedging else 1.0
    response = f"🙂 It is {'probably ' if said < 0.9 else ''}Town{number}."
    made = case(number, said, level, response=response, correct=level > 0.4, samples=("Same", "Same", "Other"))
    hedges = (Hedge(phrase="probably", value=said, start=8, end=16),) if said < 0.9 else ()
    assertion = replace(made.assertions[0], hedges=hedges, agreement=(1, 1, 0))
    return replace(made, assertions=(assertion,), usage=Usage(calls=2, cost=0.001), latency=0.5, checks={"json": True})


@pytest.fixture(scope="package")
def analysis():
    """A prompt that is better, with one punt and one failure."""
    odd = {1: punt(1, correct=False), 2: failure(2)}
    return compared(
        run("none", lambda n, c: answered(n, c, False)),
        run("hedge", lambda n, c: odd.get(n) or answered(n, c, True), shared_pool=True),
        search={"rejected": 2, "candidates": [{"name": "seed", "score": float("nan")}, {"text": "long " * 50}]},
    )


@pytest.fixture(scope="package")
def hostile():
    """Markup, a formula, escape codes and half a surrogate pair, in every place that takes text."""

    def build(number, level):
        question = Question(question=HOSTILE, answers=(HOSTILE,), metadata={HOSTILE: HOSTILE, "status": " =2"})
        fields = {"response": HOSTILE, "samples": (HOSTILE,), "error": HOSTILE, "checks": {HOSTILE: False}}
        made = case(number, 1, level, question=question, correct=False, **fields)
        return replace(made, assertions=(replace(made.assertions[0], hedges=(Hedge(phrase="<script>", value=1),)),))

    arm = run(HOSTILE, build, [0.1, 0.9], model=HOSTILE, system=HOSTILE, judge=HOSTILE, warnings=(HOSTILE,))
    return compared(arm, arm, data=HOSTILE, search={HOSTILE: [{HOSTILE: HOSTILE}]})


@pytest.fixture(
    params=[
        (),
        (run("none", sure, []),),
        (run("none", sure, [1.0]),),
        (run("none", lambda n, c: punt(n, correct=False)), run("new", lambda n, c: failure(n))),
        (run("none", sure), run("none", faithful, [0.5], model="other")),
        tuple(run(f"a-very-long-prompt-file-name-{n}.txt", faithful, [0.1] * 6 + [1.0] * 1200) for n in range(6)),
    ],
    ids=["no runs", "no cases", "one case", "nothing scored", "unlike questions", "six arms"],
)
def unusual(request):
    return compared(*request.param)
