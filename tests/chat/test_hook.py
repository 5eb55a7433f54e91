import secrets

import httpx
import pytest

from metaprompts.errors import InputError
from metaprompts.models import load_litellm
from metaprompts.prompts import Prompt
from metaprompts.sync import run_sync
from tests.support.processes import litellm_proxy, litellm_proxy_command
from tests.support.server import Refuse

ASK = {"role": "user", "content": "Capital of France?"}


@pytest.fixture
def module():
    load_litellm()
    from metaprompts.chat import hook

    return hook


@pytest.mark.parametrize(
    ("call_type", "data", "added"),
    [
        ("acompletion", {"messages": [ASK]}, {"messages": [{"role": "system", "content": "Hedge."}, ASK]}),
        ("anthropic_messages", {"messages": [ASK], "system": "Ours."}, {"system": "Ours.\n\nHedge."}),
        ("aresponses", {"input": "Hello?"}, {"instructions": "Hedge."}),
        ("aembedding", {"input": "Hello?"}, {}),
    ],
)
def test_each_api_gets_the_block_once_where_it_keeps_system_text(module, call_type, data, added):
    hook = module.PromptHook(Prompt("Hedge."))
    once = run_sync(hook.async_pre_call_hook(None, None, dict(data), call_type))
    assert once == data | added == run_sync(hook.async_pre_call_hook(None, None, dict(once), call_type))


def test_a_mistyped_prompt_stops_the_proxy_from_starting(module, monkeypatch):
    monkeypatch.setenv("METAPROMPTS_PROMPT", "metsens-hedg")
    with pytest.raises(InputError, match="metsens-hedge"):
        _ = module.prompt_hook


@pytest.mark.skipif(litellm_proxy_command() is None, reason="see tests/support/install_litellm_proxy.py")
def test_in_the_real_proxy_the_block_arrives_once_through_streams_retries_and_fallbacks(server, tmp_path):
    def script(call):
        if call.model == "down" or (call.question == "flaky" and call.number == 0):
            raise Refuse(500)
        return "Paris."

    server.script = script
    (tmp_path / "prompt.txt").write_text("Hedge {x}.")
    reach = {"api_base": server.url, "api_key": "test-key", "use_chat_completions_api": True}
    config = {
        "model_list": [
            {"model_name": name, "litellm_params": {"model": f"hosted_vllm/{name}", **reach}}
            for name in ("chat", "down", "other")
        ],
        "router_settings": {"num_retries": 1, "fallbacks": [{"down": ["chat"]}], "disable_cooldowns": True},
        "litellm_settings": {"callbacks": ["metaprompts.chat.hook.prompt_hook"]},
    }
    key = f"sk-{secrets.token_hex(32)}"
    with (
        litellm_proxy(
            tmp_path, config, key, METAPROMPTS_PROMPT="prompt.txt", METAPROMPTS_HOOK_MODELS="chat, down"
        ) as proxy,
        httpx.Client(base_url=proxy.wait().url, headers={"Authorization": f"Bearer {key}"}, timeout=60) as http,
    ):

        def seen(path="/v1/chat/completions", **body):
            server.calls.clear()
            assert "Paris" in http.post(path, json={"model": "chat", **body}).raise_for_status().text
            return [" ".join(call.system.split()) for call in server.calls]

        assert seen(messages=[ASK]) == seen(messages=[ASK], stream=True) == ["Hedge {x}."]
        parts = [{"type": "text", "text": "Ours."}]
        assert seen(messages=[{"role": "developer", "content": parts}, ASK]) == ["Ours. Hedge {x}."]
        assert seen(messages=[{"role": "user", "content": "flaky"}]) == ["Hedge {x}."] * 2
        assert set(seen(model="down", messages=[ASK])) == {"Hedge {x}."} and server.calls[-1].model == "chat"
        assert seen(model="other", messages=[ASK]) == [""]
        assert seen("/v1/messages", system="Ours.", messages=[ASK], max_tokens=9) == ["Ours. Hedge {x}."]
        assert seen("/v1/responses", instructions="Ours.", input="Capital of France?") == ["Ours. Hedge {x}."]
