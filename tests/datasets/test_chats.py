import json

import pytest

from metaprompts.datasets import load_questions
from metaprompts.errors import InputError


def turn(role, content, **more):
    return {"role": role, "content": content, **more}


EARLIER = [turn("system", "  Be {{ brief }}.\n"), turn("user", "Hello"), turn("assistant", "Hi")]
CHAT = [*EARLIER, turn("user", "When do you open?")]
REPLIED = [*CHAT, turn("assistant", "At nine.")]
FORMS = {
    "fine-tuning": {"messages": REPLIED},
    "bare list": REPLIED,
    "in a cell": {"conversation": json.dumps(REPLIED)},
    "parts": {"messages": [turn(m["role"], [{"type": "text", "text": m["content"]}], weight=1) for m in REPLIED]},
    "request log": {"request": {"messages": CHAT}, "response": {"choices": [{"message": REPLIED[-1]}]}},
    "batch": {"custom_id": "1", "body": {"model": "x", "messages": REPLIED}},
    "evals": {"input": REPLIED},
    "columns": {"system": CHAT[0]["content"], "history": CHAT[1:3], "query": "When do you open?", "reply": "At nine."},
    "question beside it": {"question": "When do you open?", "messages": REPLIED},
    "prompt's name beside it": {"prompt": "plain", "messages": REPLIED},
    "sharegpt": {
        "conversations": [
            {"from": {"user": "human", "assistant": "gpt"}.get(m["role"], "system"), "value": m["content"]}
            for m in REPLIED
        ]
    },
}


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize("form", FORMS)
def test_the_last_user_turn_is_asked_and_a_trailing_reply_is_the_response(load, form, copies):
    rows = [FORMS[form]] * copies
    for loaded in (load(rows), load(json.dumps(rows, indent=1), "log.json"), load_questions(rows)):
        assert [(row.messages, row.response) for row in loaded] == [(CHAT, "At nine.")] * copies


def test_a_chat_that_ends_on_the_user_has_no_response(load):
    assert load([{"messages": CHAT}])[0].response is None


def test_retrieved_text_is_the_context(load):
    call = turn("assistant", None, tool_calls=[{"id": "1", "type": "function", "function": {"name": "search"}}])
    searched = [*CHAT, call, turn("tool", "Open 9 to 5.", tool_call_id="1"), turn("assistant", "At nine.")]
    first, second, third = load(
        [
            {"messages": searched},
            {"messages": CHAT, "contexts": ["Open 9 to 5.", {"page_content": "Shut on Sundays.", "score": 1}]},
            {"messages": [*searched, turn("user", "And close?")]},
        ]
    )
    assert (first.context, first.response, first.history) == ("Open 9 to 5.", "At nine.", tuple(EARLIER))
    assert second.context == "Open 9 to 5.\n\nShut on Sundays."
    assert (third.history[4]["tool_calls"], third.history[5]["tool_call_id"]) == (call["tool_calls"], "1")


def test_an_image_is_left_out_aloud(load, caplog):
    parts = [{"type": "image_url", "image_url": {"url": "data:"}}, {"type": "text", "text": "Who is it?"}]
    assert load([{"messages": [turn("user", parts)]}])[0].question == "Who is it?"
    assert "line 1 holds an image" in caplog.text


@pytest.mark.parametrize(
    ("messages", "message"),
    [(CHAT[:1], "no user message"), ([turn("narrator", "Once")], "role 'narrator'"), ('[{"role":', "not a valid list")],
)
def test_a_broken_chat_is_refused_with_its_line(load, messages, message):
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        load([{"messages": CHAT}, {"messages": messages}])
