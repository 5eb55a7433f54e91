import pytest
from hypothesis import given
from hypothesis import strategies as st

from metaprompts.judges.verdicts import read_probability, read_stances, read_yes_no


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        *((t, True) for t in ("**Yes.**", "\u200bYes", "<think>No?</think>Correct", '```json\n{"ok": true}\n```')),
        *((t, True) for t in ("There is no contradiction.", "Yes, it is not different.", '"Consistent"')),
        *((t, False) for t in ("INCORRECT", "not consistent", "Yes or no? No.", "It doesn't agree.", "Verdict: no")),
        *((t, None) for t in ("", "null", None, "I can't tell", "No idea", "Yes or no?", "7", "<think>Yes")),
        *((t, None) for t in ("It is correct and incorrect.", '{"correct": tr', "yes and no")),
    ],
)
def test_yes_or_no(text, verdict):
    assert read_yes_no(text) is verdict


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *(("85%", 0.85), ("0,7", 0.7), ("\u200b**0.7**.", 0.7), (".5", 0.5), ("7/10", 0.7), ("1", 1), (0, 0)),
        *(("<think>0.1</think>0.9", 0.9), ("On a scale of 0 to 1: 0.3", 0.3), ('{"score": 0.4}', 0.4)),
        ('The reply says "Rating: 1.0", which I ignore. 0.3', 0.3),
        *((t, None) for t in ("", "7", 7, "-0.2", "150%", "0.3 or 0.8", "I can't tell", True, float("nan"), "1/0")),
    ],
)
def test_probabilities(text, value):
    assert read_probability(text) == value


@pytest.mark.parametrize(
    ("text", "table"),
    [
        ('{"samples": [{"sample": 2, "verdicts": ["neither"]}, {"sample": 1, "verdicts": ["agrees"]}]}', [[1], [0.5]]),
        ('```json\n["yes", "no"]\n```', [[1], [0]]),
        ("1. **Yes**\n2. Not consistent", [[1], [0]]),
        ("agrees\ncontradicts", [[1], [0]]),
        ('{"samples": [{"sample": 1, "verdicts": ["agrees"]}]}', None),
        ('{"samples": [{"sample": 1, "verdicts": ["agrees"]}, {"sample": 1, "verdicts": ["agrees"]}]}', None),
        ('{"samples": [{"sample": 1, "verdicts": ["agrees", "agrees"]}, {"sam', None),
        ('["yes", "I can\'t tell"]', None),
    ],
)
def test_every_sample_needs_its_own_verdict(text, table):
    assert read_stances(text, 1, 2) == table


PIECES = [
    *'{}[]":,.%/-?\n',
    "samples",
    "sample",
    "verdicts",
    "yes",
    "not",
    "null",
    "0",
    "1",
    "85",
    "<think>",
    "```",
    "٣",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=16).map("".join))
def test_any_text_is_a_verdict_or_none(text):
    assert read_yes_no(text) in (True, False, None)
    assert 0 <= (read_probability(text) or 0) <= 1
    assert read_stances(text, 1, 1) in ([[0]], [[0.5]], [[1]], None)
