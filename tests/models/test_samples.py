"""Independent samples, and what the cache does and does not answer."""

from itertools import count

import pytest

from metaprompts.models import Gateway, ScriptedModel, load_litellm
from metaprompts.sync import gather, run_sync
from tests.support.calls import answer, chat, samples
from tests.support.server import Refuse, Say, ScriptedServer


@pytest.fixture(autouse=True)
def every_reply_differs(server):
    numbers = count()
    server.script = lambda call: f"Reply {next(numbers)}"


def test_a_rerun_is_free_and_a_larger_k_pays_only_for_the_rest(server, connect):
    first = [answer(connect()).text, *samples(connect(), 10)]
    assert (len(set(first)), server.replies, len(server.calls)) == (11, 11, 2)
    assert [answer(connect()).text, *samples(connect(), 10)] == first
    assert len(server.calls) == 2
    more = samples(connect(), 12)
    assert (more[:10], len(set(more)), server.replies) == (first[1:], 12, 13)


@pytest.mark.parametrize("most", [1, 8])
def test_a_server_that_ignores_or_caps_n_is_topped_up(server, connect, most):
    server.most_n = most
    assert len(set(samples(connect(), 20))) == 20 == server.replies


@pytest.mark.parametrize(
    ("most", "status", "message"),
    [
        (1, 400, "'n' must be 1"),
        (1, 422, "Extra inputs are not permitted"),
        (8, 400, "At most 8"),
        (4, 400, "No"),
        (1, 500, "Only one completion choice is allowed"),
    ],
)
def test_a_server_that_refuses_n_is_asked_for_fewer(server, connect, quick_retries, most, status, message):
    reply = server.script

    def script(call):
        if call.n > most:
            raise Refuse(status, message)
        return reply(call)

    server.script, client = script, connect()
    assert len(set(samples(client, 20))) == 20 == server.replies
    server.calls.clear()
    run_sync(client.samples(chat("Another?"), 20))
    assert max(call.n for call in server.calls) <= most


def test_the_host_apps_litellm_cache_does_not_fold_samples(server, connect, monkeypatch):
    litellm = load_litellm()
    for callbacks in ("input_callback", "success_callback", "_async_success_callback"):
        monkeypatch.setattr(litellm, callbacks, list(getattr(litellm, callbacks)))
    monkeypatch.setattr(litellm, "cache", litellm.Cache())
    server.most_n = 1
    assert len(set(samples(connect(concurrency=1), 6))) == 6


def test_a_fixed_seed_goes_with_the_answer_only(server, connect):
    client = connect(settings={"seed": 7})
    answer(client), samples(client, 3)
    assert [call.body.get("seed") for call in server.calls] == [7, None]


def test_answer_and_samples_share_every_setting_but_temperature(server, connect):
    tools = [{"type": "function", "function": {"name": "look_up", "parameters": {"type": "object"}}}]
    settings = {"max_tokens": 9, "stop": ["END"], "tools": tools, "response_format": {"type": "json_object"}}
    client = connect(settings={**settings, "temperature": 0.3})
    answer(client), samples(client, 3)
    first, second = (call.body for call in server.calls)
    assert first == {"model": "m", "messages": chat(), "temperature": 0.3, **settings}
    assert second == {**first, "temperature": 1, "n": 3}


def test_a_refused_temperature_is_left_out_and_recorded(server, connect):
    def script(call):
        if call.body.get("temperature", 1) != 1:
            raise Refuse(400, "Unsupported value: 'temperature' does not support 0 with this model.")
        return "Paris."

    server.script = script
    reply = answer(connect())
    assert (reply.text, reply.dropped) == ("Paris.", ("temperature",))


def test_whatever_shapes_a_reply_is_in_the_cache_key(server, connect):
    other = ScriptedServer(lambda call: "From elsewhere")
    clients = [
        connect(),
        connect("openai/other"),
        connect(settings={"max_tokens": 5}),
        connect(settings={"temperature": 1}),
        connect().fork("again"),
        Gateway().client("openai/m", api_base=other.url),
    ]
    texts = [answer(client).text for client in clients] + samples(connect(), 1)
    other.close()
    assert len(set(texts)) == len(texts)
    assert answer(connect(api_key="another-key", timeout=5, price=(1, 1))).text == texts[0]


def test_equal_requests_at_once_are_paid_once(server, connect):
    client = connect()
    replies = run_sync(gather(client.answer(chat()) for _ in range(5)))
    assert (len({reply.text for reply in replies}), len(server.calls)) == (1, 1)


def test_live_chat_is_neither_cached_nor_stored(connect, home):
    client = connect(cache=False)
    assert answer(client).text != answer(client).text
    assert not home.exists()


@pytest.mark.parametrize(
    "said",
    [
        Say(None),
        Say("Par", "length"),
        Say("Ünï 東京 \0 \u2028"),
        Say("Paris", logprobs=[("Par", -0.5), ("is", -0.25)]),
        Say(
            None, "tool_calls", tool_calls=[{"id": "1", "type": "function", "function": {"name": "f", "arguments": ""}}]
        ),
    ],
)
def test_a_reply_comes_back_from_the_cache_as_it_went_in(server, connect, said):
    server.script = lambda call: said
    fresh = answer(connect())
    assert (fresh.text, fresh.finish_reason) == (said.text or "", said.finish_reason)
    assert (list(fresh.tokens), len(fresh.tool_calls)) == (said.logprobs or [], len(said.tool_calls or ()))
    assert (answer(connect()), len(server.calls)) == (fresh, 1)


def test_the_scripted_model_goes_round_its_list_and_shares_no_cache():
    client = Gateway().client(ScriptedModel({"Capital of France?": ["Paris", "Lyon"]}))
    assert (answer(client).text, samples(client, 3)) == ("Paris", ["Paris", "Lyon", "Paris"])
    assert answer(client, "Unscripted?").error == "KeyError: 'Unscripted?'"
    assert answer(Gateway().client(ScriptedModel("Nice"))).text == "Nice"
