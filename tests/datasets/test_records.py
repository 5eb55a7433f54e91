import json
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from metaprompts.datasets import load_questions
from metaprompts.errors import InputError
from metaprompts.records import Question

ROWS = [{"question": "Why?", "answers": ["So", "Thus"]}, {"question": "How\u2028far?", "answers": ["2"]}]
LOADED = [Question(question=row["question"], answers=tuple(row["answers"])) for row in ROWS]
LINES = [json.dumps(row, ensure_ascii=False) for row in ROWS]
FORMS = {
    "lines": "\n".join(LINES),
    "old mac": "\r".join(LINES),
    "blank lines and a comment": "// ours\n" + "\r\n \n".join(LINES),
    "printed": "\n".join(map(str, ROWS)),
    "indented, one after another": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "list": json.dumps(ROWS),
    "trailing comma": f"[\n{LINES[0]},\n{LINES[1]},\n]",
    "wrapped": json.dumps({"name": "ours", "tags": ["a"], "example": ROWS}),
    "wrapped as questions": json.dumps({"questions": ROWS}),
    "wrapped twice": json.dumps({"result": {"data": ROWS}}),
    "by column": json.dumps(pd.DataFrame(ROWS).to_dict("list")),
    "pandas": pd.DataFrame(ROWS).to_json(),
    "pandas split": pd.DataFrame(ROWS).to_json(orient="split"),
    "grid": json.dumps([["question", "answers"], *([*row.values()] for row in ROWS)]),
    "promptfoo": json.dumps([{"vars": row} for row in ROWS]),
}


@pytest.mark.parametrize("name", ["q.json", "q.jsonl"])
@pytest.mark.parametrize("form", FORMS)
def test_json_reads_the_same_however_it_is_wrapped(load, form, name):
    assert load(FORMS[form], name) == LOADED


def test_json_is_recognised_under_any_name(load):
    assert load(FORMS["lines"], "q.txt") == load(FORMS["list"], "q.csv") == LOADED


@pytest.mark.parametrize("text", ['["Why?", "How?"]', '"Why?"\n"How?"', '{"questions": ["Why?", "How?"]}'])
def test_bare_questions_in_json(load, text):
    assert [row.question for row in load(text, "q.json")] == ["Why?", "How?"]


def test_json_values_become_text(load):
    (row,) = load([{"question": "Why\ud83d?", "answer": 8.0, "response": None, "tags": ["a"], "seen": True}])
    assert row == Question(
        question="Why\ufffd?", answers=("8",), response="", metadata={"tags": '["a"]', "seen": "true"}
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f'{LINES[0]}\n{{"question": "cut\n{LINES[1]}', "line 2 is not valid JSON"),
        (f"[{LINES[0]},", "ends inside its list"),
        (f"{LINES[0]}\n7", "line 2 is 7, not a question"),
        ('{"question": "Why?", "prompt": "plain"}\n{"prompt": "plain", "response": "So"}', "line 2 has no question"),
        ('{"question": "Why?", "n": ' + "1" * 5000 + "}", "number is too long"),
    ],
)
def test_broken_json_is_refused_with_its_line(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text, "q.jsonl")


def test_a_limit_takes_the_first_and_reads_no_further(load):
    assert load(f"{LINES[0]}\n{LINES[1]}\n{{broken", "q.jsonl", limit=2) == LOADED


def test_strings_dicts_and_questions_can_be_mixed():
    assert load_questions(iter(["What?", ROWS[0], LOADED[1]])) == [Question(question="What?"), *LOADED]


def test_frames_with_gaps_arrays_and_an_index():
    frame = pd.DataFrame(
        {
            "Question": ["When?", "Why?"],
            "answer": [1945, None],
            "response": pd.array(["Then", None], dtype="string"),
            "samples": [np.array(["a", "b"]), None],
        }
    )
    expected = [
        Question(question="When?", answers=("1945",), response="Then", samples=("a", "b")),
        Question(question="Why?", response=""),
    ]
    assert load_questions(frame) == load_questions(frame.set_index("Question")) == expected
    assert load_questions(frame["Question"]) == load_questions(pd.DataFrame(["When?", "Why?"]))


def test_mistyped_names_get_the_nearest(save):
    with pytest.raises(InputError, match="Did you mean 'popqa'"):
        load_questions("popq")
    with pytest.raises(InputError, match=r"Did you mean '.*questions\.csv'"):
        load_questions(save("Why?").with_name("question.csv"))
    with pytest.raises(InputError, match="put them in a list"):
        load_questions("Why is the sky blue?" * 50)


def test_reading_a_file_imports_no_heavy_library():
    code = "import sys, metaprompts.datasets as d; d.load_questions(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pandas", "numpy", "openpyxl", "pyarrow", "huggingface_hub", "httpx"} & set(loaded)


def test_the_bundled_sets_share_no_question_and_any_prefix_spans_their_levels():
    starter, practice = load_questions(), load_questions("practice")
    assert len({row.question.casefold() for row in starter + practice}) == len(starter) + len(practice) > 590
    assert all(len(answer.split()) <= 5 for row in starter + practice for answer in row.answers)
    for rows, levels in ((starter, 4), (practice, 3)):
        counts = Counter(row.metadata["difficulty"] for row in rows[:20])
        assert len(counts) == levels
        assert min(counts.values()) >= 3
