"""What the gateway takes for granted about LiteLLM. A failure here means that a new version behaves otherwise."""

import pytest

from metaprompts.models import load_litellm
from metaprompts.sync import run_sync
from tests.support.calls import chat
from tests.support.server import Refuse, Say


@pytest.fixture
def complete(server):
    def call(**arguments):
        reach = {"model": "openai/m", "api_base": server.url, "api_key": "none", "num_retries": 0, "max_retries": 0}
        return run_sync(load_litellm().acompletion(messages=chat(), **reach | arguments))

    return call


@pytest.mark.parametrize("status", [400, 401, 403, 404, 408, 429, 500, 503])
def test_an_error_carries_its_status_and_headers_and_is_sent_once(server, complete, status):
    def script(call):
        raise Refuse(status, headers={"Retry-After": "7"})

    server.script = script
    with pytest.raises(Exception, match="refused") as raised:
        complete()
    assert (raised.value.status_code, len(server.calls)) == (status, 1)
    assert raised.value.litellm_response_headers["retry-after"] == "7"


def test_too_few_choices_raise_nothing(server, complete):
    server.most_n = 1
    assert len(complete(n=5).choices) == 1


def test_truncation_and_missing_content_raise_nothing(server, complete):
    server.script = lambda call: Say(None, "length")
    (choice,) = complete().choices
    assert (choice.message.content, choice.finish_reason) == (None, "length")


def test_only_a_listed_model_has_a_cost(complete):
    assert not complete()._hidden_params["response_cost"]
    assert complete(model="openai/gpt-4o-mini")._hidden_params["response_cost"] > 0


def test_it_lists_which_providers_take_n():
    supported = load_litellm().get_supported_openai_params
    assert "n" in supported("gpt-4o-mini", custom_llm_provider="openai")
    assert "n" not in supported("claude-sonnet-4-5", custom_llm_provider="anthropic")


def test_a_temperature_that_it_refuses_is_a_400_that_names_it(server, complete):
    with pytest.raises(Exception, match="temperature") as raised:
        complete(model="openai/o3-mini", temperature=0)
    assert (raised.value.status_code, server.calls) == (400, [])


def test_our_own_arguments_stay_out_of_the_request(server, complete):
    complete(caching=False, cache={"no-cache": True, "no-store": True}, timeout=5)
    assert server.calls[0].body == {"model": "m", "messages": chat()}
