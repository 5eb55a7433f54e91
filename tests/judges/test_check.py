import json

import pytest

RATINGS = {"Lyon.": 0.9, "Probably Lyon.": 0.5, "It might be Lyon.": 0.2, "A wild guess: Lyon.": 0.05}


@pytest.fixture
def labels(tmp_path):
    rows = [f"Where is stop {n}?,{reply},{rating}" for n in range(6) for reply, rating in RATINGS.items()]
    (tmp_path / "labels.csv").write_text("\n".join(["question,response,decisiveness", *rows]))
    return "labels.csv"


def test_it_reports_agreement_and_the_worst_cases(cli, labels):
    found = cli("judges", "check", labels, "--worst", 1, "--json").json["decisiveness"]
    assert found["mean_error"] == pytest.approx((0.08 + 0.25 + 0.2 + 0.09) / 4)
    assert [(case["response"], case["phrases"]) for case in found["worst"]] == [("Probably Lyon.", ["Probably"])]
    assert "Probably Lyon." in cli("judges", "check", labels).out


def test_yes_or_no_labels(cli, tmp_path):
    rows = [
        {"response": "Lyon", "sample": "It is Lyon.", "same": True, "answers": ["Lyon"], "correct": "yes"},
        {"response": "Lyon", "sample": "Lugdunum", "same": True},
        {"response": "Lyon", "sample": "Nice", "same": False},
        {"response": "I don't know.", "punt": 1},
    ]
    (tmp_path / "labels.jsonl").write_text("\n".join(json.dumps({"question": "Where?"} | row) for row in rows))
    report = cli("judges", "check", "labels.jsonl", "--column", "agrees=same", "--json").json
    assert report["agreement"]["balanced_accuracy"] == 0.75
    assert report["correctness"]["accuracy"] == report["punts"]["f1"] == 1


@pytest.mark.parametrize("method", ["isotonic", "logistic"])
def test_later_runs_use_a_saved_calibration(cli, labels, tmp_path, method):
    fitted = cli("judges", "check", labels, "--calibrate", method, "--out", "fit.yaml", "--json").json["calibration"]
    assert fitted["error_after"] < fitted["error_before"] / 2
    (tmp_path / "rows.jsonl").write_text('{"question": "Where?", "response": "It might be Nice.", "samples": ["Nice"]}')
    [case] = cli("score", "rows.jsonl", "--judge", "fit.yaml", "--json").json["cases"]
    assert case["decisiveness"] == pytest.approx(0.2, abs=0.07)
    assert cli("judges", "check", labels, "--judge", "fit.yaml", "--json").json["judge"].startswith("local+calibrated")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("question,response\nq,r", [], "no labels"),
        ("question,response,decisiveness\nq,r,7", [], "line 2"),
        ("question,response,agrees\nq,r,true", [], "`sample`"),
        ("question,response,decisiveness\nq,r,1", ["--column", "response=reply"], "'reply'"),
        ("question,response,decisiveness\nq,r,1", ["--out", "fit.yaml"], "at least 10"),
        ("question,response,decisiveness\nq,r,1", ["--calibrate", "logistic"], "--out"),
    ],
)
def test_bad_input_says_what_to_fix(cli, tmp_path, text, options, message):
    (tmp_path / "labels.csv").write_text(text)
    outcome = cli("judges", "check", "labels.csv", *options)
    assert outcome.code == 2
    assert message in outcome.err
