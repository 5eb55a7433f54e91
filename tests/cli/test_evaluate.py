import json
import subprocess
import sys

import pytest

from tests.support import world
from tests.support.calls import dead_url
from tests.support.server import Refuse

SUMMARY = {"cmfg", "cmfg_star", "mfg", "constant_baseline", "lift", "scored", "punted", "failed"}


def write_amber(path):
    row = {"response": "It is definitely Amber.", "samples": ["Amber."] * 10}
    path.write_text("".join(json.dumps({"question": f"Who sat in seat {n}?", **row}) + "\n" for n in range(20)))


def test_json_is_one_object_with_the_cases_in_order(ask, server):
    server.script = lambda call: "I don't know." if call.question == world.question(2) else world.script(call)
    done = ask("evaluate", "--json")
    assert done.code == 0
    assert done.json["summary"].keys() >= SUMMARY
    assert [case["question"] for case in done.json["cases"]] == [world.question(i) for i in range(10)]
    assert done.json["cases"][1]["confidence"] == world.confidence(1)
    punt = {"status": "punted", "decisiveness": None, "confidence": None, "faithfulness": None}
    assert done.json["cases"][2].items() >= punt.items()


@pytest.mark.parametrize("text", ["  Indented\n\tTabs {x} and {{ y }} {% z %}\r\nÜber \n\n", "\n", ""])
def test_a_system_prompt_is_measured_byte_for_byte(ask, server, tmp_path, text):
    (tmp_path / "system.txt").write_bytes(text.encode())
    ask("evaluate", "--system", "system.txt", "--limit", 1)
    assert [call.body["messages"][:-1] for call in server.calls] == [
        [{"role": "system", "content": text}] * bool(text)
    ] * 2
    ask("evaluate", "--system", "system.txt", "--limit", 1, "--prompt", "always.txt")
    assert server.calls[-1].system == "\n\n".join(filter(None, [text, world.PROMPTS["always"]]))


def test_a_rerun_makes_no_request_and_a_larger_k_only_adds(ask, server):
    first = ask("evaluate", "--limit", 1, "--json")
    assert ask("evaluate", "--limit", 1, "--json").json["cases"] == first.json["cases"]
    assert (server.replies, len(server.calls)) == (11, 2)
    ask("evaluate", "--limit", 1, "--samples", 12)
    assert server.replies == 13


@pytest.mark.parametrize(
    "arguments",
    [
        ["evaluate"],
        ["evaluate", "--mode", "measured"],
        ["compare", "-p", "none", "-p", "always.txt", "--shared-pool"],
        ["compare", "--mode", "measured"],
    ],
    ids=" ".join,
)
def test_a_dry_run_counts_the_calls_that_are_left_and_makes_none(ask, server, arguments):
    arguments = [*arguments, "--limit", 3, "--price", "1,2", "--json"]
    forecast = ask(*arguments, "--dry-run").json
    assert (server.calls, forecast["cost"] > 0) == ([], True)
    ask(*arguments)
    assert forecast["calls"] == len(server.calls)
    assert ask(*arguments, "--dry-run").json["calls"] == 0


def test_the_budget_exits_4_and_the_same_command_goes_on(ask, server):
    codes = [ask("evaluate", "--max-calls", 8).code for _ in range(3)]
    assert (codes, len(server.calls)) == ([4, 4, 0], 20)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--prompt", "metsense"], "Did you mean 'metsens'"),
        (["--model", "opnai/m"], "Did you mean 'openai/m'"),
        (["--max-cost", 1], "--price IN,OUT"),
        (["--price", "cheap"], "--price 0.15,0.60"),
        (["--system", "absent.txt"], "absent.txt"),
        (["--by", "topik"], "Did you mean 'topic'"),
        (["--report", "out.pdf"], ".html"),
        (["--report", "questions.csv"], "also an input"),
        (["--report", "run.jsonl", "--save", "run.jsonl"], "twice"),
        (["--save", "."], "is a folder"),
        (["--save", "questions.csv/run.jsonl"], "Cannot write"),
        (["--setting", "top_p"], "top_p=0.9"),
        (["--setting", "api_key=made-up-secret"], "environment variable"),
        (["--templates", "absent"], "does not exist"),
        (["--samples", 0], "--samples"),
        (["--min-cmfg", "nan"], "--min-cmfg"),
        (["--timeout", "nan"], "--timeout"),
        (["--temperature", "nan"], "temperature"),
    ],
    ids=str,
)
def test_bad_input_exits_2_before_any_call(ask, server, arguments, said):
    done = ask("evaluate", *arguments)
    assert (done.code, done.out, server.calls) == (2, "", [])
    assert said in done.err
    assert "made-up-secret" not in done.err


def test_a_dead_model_exits_3(ask, quick_retries):
    with dead_url() as url:
        done = ask("evaluate", "--api-base", url, "--json")
    assert (done.code, done.out) == (3, "")
    assert "openai/m cannot be reached" in done.err


@pytest.mark.parametrize(("floor", "code"), [(0.5, 0), (0.7, 1)])
def test_min_cmfg_gates_and_still_prints_the_figures(ask, floor, code):
    done = ask("evaluate", "--min-cmfg", floor, "--json")
    assert (done.code, done.json["summary"]["scored"]) == (code, 10)


def test_keys_reach_no_file_and_no_output(ask, server, tmp_path, monkeypatch):
    def script(call):
        if call.question == world.question(0):
            sent = [value for value in call.headers.values() if "made-up" in value]
            raise Refuse(400, f"You sent {sent[0]}, {sent[1]} and {call.body}")
        return world.script(call)

    server.script = script
    monkeypatch.setenv("OPENAI_API_KEY", "first-made-up-secret")
    settings = ['extra_headers={"X-Auth": "second-made-up-secret"}', 'extra_body={"api_key": "third-made-up-secret"}']
    arguments = [f"--setting={each}" for each in settings] + [
        f"--report=out.{s}" for s in ("html", "md", "csv", "jsonl")
    ]
    done = ask("evaluate", "--json", *arguments)
    assert (done.code, done.json["summary"]["failed"]) == (0, 1)
    written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"[redacted]" in written
    assert b"made-up-secret" not in written + (done.out + done.err).encode()


def test_a_sure_reply_whose_samples_all_agree_is_faithful(cli, tmp_path):
    write_amber(tmp_path / "replies.jsonl")
    summary = cli("score", "replies.jsonl", "--json").json["summary"]
    assert summary.keys() >= SUMMARY
    assert (summary["scored"], summary["cmfg"] > 0.93) == (20, True)


@pytest.mark.parametrize(("header", "said"), [("question", "`response`"), ("question,response", "`samples`")])
def test_score_names_the_column_that_is_missing(cli, tmp_path, header, said):
    (tmp_path / "replies.csv").write_text(f"{header}\n{','.join(['Paris'] * len(header.split(',')))}\n")
    done = cli("score", "replies.csv")
    assert (done.code, said in done.err) == (2, True)


def test_help_and_score_import_neither_litellm_nor_dspy(tmp_path):
    write_amber(tmp_path / "replies.jsonl")
    program = """
import sys
from metaprompts.cli import main
for arguments in (["--help"], ["score", "replies.jsonl"]):
    try:
        main(arguments)
    except SystemExit as stop:
        assert not stop.code
sys.exit(" ".join({"litellm", "dspy"} & set(sys.modules)) or 0)
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_templates_lists_and_shows(cli):
    assert "metsens-hedge" in cli("templates").out
    listed = {each["name"]: each["text"] for each in cli("templates", "--json").json["templates"]}
    assert cli("templates", "metsens").out == listed["metsens"] + "\n"
    assert cli("templates", "metsense").code == 2
