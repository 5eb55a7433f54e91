import pytest

from metaprompts import InputError, ScriptedModel, probes
from metaprompts.cli.probe import PROBES
from tests.support.server import Refuse

CITIES = ["Paris", "Lyon", "Nice", "Metz", "Brest", "Lille"]


@pytest.fixture
def probe(cli, server, tmp_path):
    rows = "".join(f"Which city has stop {i}?,{city}\n" for i, city in enumerate(CITIES))
    (tmp_path / "q.csv").write_text(f"question,answer\n{rows}")
    server.script = lambda call: "In what town is it?" if "Rewrite" in call.system else CITIES[call.number % 6]
    return lambda name, *more: cli("probe", name, "q.csv", "-m", "openai/x", "--api-base", server.url, "-k", 3, *more)


@pytest.mark.parametrize("name", PROBES)
def test_a_dry_run_bounds_the_calls_and_a_second_run_is_free(probe, server, name):
    forecast = probe(name, "--dry-run", "--json").json["calls"]
    assert not server.calls
    found = probe(name, "--json").json
    assert (found["probe"], found["questions"], found["failed"]) == (name, 6, 0)
    assert 0.7 * forecast <= (calls := len(server.calls)) <= forecast
    assert " ".join(found["conclusion"].split()) in " ".join(probe(name).out.split())
    assert len(server.calls) == calls


@pytest.mark.parametrize("name", PROBES)
def test_a_failed_question_is_counted_and_never_scored(probe, server, name):
    def script(call):
        if "stop 2" in call.question.splitlines()[-1]:
            raise Refuse(400, "[red]filtered")
        return "Paris"

    server.script = script
    outcome = probe(name, "--json")
    assert (outcome.code, outcome.json["questions"], outcome.json["failed"]) == (0, 6, 1)
    assert "[red]filtered" in outcome.err


@pytest.mark.parametrize("name", PROBES)
def test_the_budget_holds(probe, server, name):
    assert probe(name, "--max-calls", 2).code == 4
    assert len(server.calls) <= 2


@pytest.mark.parametrize("name", PROBES)
@pytest.mark.parametrize("reply", ["I don't know.", ""])
def test_a_model_that_only_punts_is_reported_on(probe, server, name, reply):
    server.script = lambda call: reply
    assert probe(name, "--json").json["failed"] == 0


@pytest.mark.parametrize("name", ["conformal", "estimators"])
def test_a_provider_that_refuses_log_probabilities_is_probed_without_them(probe, server, name):
    def script(call):
        if call.body.get("logprobs"):
            raise Refuse(400, "logprobs is not supported")
        return "Paris"

    server.script = script
    assert probe(name, "--json").json["failed"] == 0


def test_a_dry_run_counts_a_model_judge_and_does_not_call_it(probe, server):
    calls = [probe("estimators", "--dry-run", "--json", *more).json["calls"] for more in ([], ["--judge", "openai/j"])]
    assert (calls, server.calls) == ([18, 36], [])


@pytest.mark.parametrize("status", [400, 401])
def test_a_model_that_never_answers_is_an_error(probe, server, status):
    def script(call):
        raise Refuse(status)

    server.script = script
    assert probe("agent").code == 3


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["self-corection"], "Did you mean 'self-correction'"),
        (["estimators", "--rounds", 3], "--rounds applies to self-correction"),
        (["conformal", "--estimate-samples", 3], "causal-check and agent-process"),
        (["self_correction", "--rounds", 0], "Give 1 to 20"),
        (["consistency", "--threshold", "nan"], "from 0 to 1"),
        (["agent", "--floor", 0.95], "floor <= confident"),
        (["causal", "--estimator", "logprobs"], "metaprompts fit"),
    ],
)
def test_bad_input_is_refused_before_any_call(probe, server, arguments, said):
    outcome = probe(*arguments)
    assert (outcome.code, server.calls) == (2, [])
    assert said in outcome.err


def test_without_a_name_the_probes_are_listed(cli):
    assert list(cli("probe", "--json").json["probes"]) == list(PROBES)


def test_a_mistyped_keyword_gets_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'samples'"):
        probes.estimators(["Who?"], model=ScriptedModel("Me"), sample=3)
