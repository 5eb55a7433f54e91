"""Cards, judges, fits and wording tables as version 0.1 wrote them. They are never regenerated."""

from pathlib import Path

import pytest

import metaprompts
from tests.support.server import Say

HERE = Path(__file__).parent


def test_a_card_opens(cli):
    card = cli("export", HERE / "prompt-v1.txt", "--json").json["card"]
    assert (card["verdict"], card["held_out"][0]["after"]["scored"]) == ("better", 40)


@pytest.mark.parametrize(
    ("judge", "response", "decisiveness"),
    [("judge-v1.yaml", "Going by our records, Lyon.", 0.55), ("calibration-v1.yaml", "Lyon.", 0.9)],
)
def test_a_judge_file_opens(judge, response, decisiveness):
    result = metaprompts.score(
        [{"question": "Where?", "response": response, "samples": ["Lyon"]}], judge=str(HERE / judge)
    )
    assert result.cases[0].decisiveness == pytest.approx(decisiveness)


def test_a_fit_and_a_wording_table_open(cli, server):
    server.script = lambda call: Say("Lyon", logprobs=[("Lyon", -3.0)])
    files = ("--fit", HERE / "fit-v1.json", "--wording", HERE / "wording-v1.yaml")
    asked = cli("ask", "Where?", "--model", "openai/m", "--api-base", server.url, "--estimator", "logprobs", *files)
    assert "Perchance Lyon" in asked.out
    assert len(server.calls) == 1
