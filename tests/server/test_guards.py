import httpx
import pytest

from tests.support.server import Refuse, ScriptedServer

CHAT = "/v1/chat/completions"
BODY = {"model": "m", "messages": [{"role": "user", "content": "Hello?"}]}


def test_a_request_cannot_choose_the_address_key_headers_callbacks_or_a_mock(proxy, server):
    other = ScriptedServer()
    fields = {
        **dict.fromkeys(["api_base", "base_url", "API_BASE", "aws_bedrock_runtime_endpoint"], other.url),
        **dict.fromkeys(["langfuse_host", "sagemaker_base_url"], other.url),
        **dict.fromkeys(["api_key", "azure_ad_token", "mock_response", "custom_llm_provider", "organization"], "x"),
        **dict.fromkeys(["headers", "extra_headers", "provider_specific_header"], {"X-Mine": "1"}),  # noqa: RUF024
        **dict.fromkeys(["callbacks", "success_callback", "litellm_metadata", "vertex_credentials"], "x"),
        "fallbacks": [{"model": "openai/m", "api_base": other.url}],
        "model_list": [{"model_name": "m", "litellm_params": {"model": "openai/m", "api_base": other.url}}],
        "extra_body": {"model": "dearer"},
        "tools": [{"type": "mcp", "server_url": other.url}],
    }
    refused = {name: proxy.post(**{name: value}).json().get("error", {}).get("param") for name, value in fields.items()}
    other.close()
    assert refused == {name: name for name in fields}
    assert not other.calls and not server.calls


def test_litellms_other_options_and_a_clients_headers_are_dropped(start, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "upstream-secret")
    proxy = start(key="front-door")
    options = {"num_retries": 9, "caching": True, "timeout": 1e-6, "acompletion": False, "self": 1, "no-log": True}
    assert proxy.http.post(CHAT, json=BODY | options, headers={"X-Mine": "1"}).is_success
    (call,) = server.calls
    assert call.body.keys() == {"model", "messages"}
    assert "Bearer upstream-secret" in call.headers.values()
    assert "front-door" not in str(call.headers) and "x-mine" not in str(call.headers).lower()


def test_a_key_that_the_upstream_quotes_reaches_neither_client_nor_log(start, server, monkeypatch, caplog, capfd):
    def refuse(call):
        raise Refuse(401, "Incorrect key: upstream-secret")

    monkeypatch.setenv("OPENAI_API_KEY", "upstream-secret")
    server.script = refuse
    answer = start().post()
    assert answer.status_code == 401 and "failed with 401" in caplog.text
    assert "upstream-secret" not in answer.text + caplog.text + "".join(capfd.readouterr())


def test_with_a_key_only_health_and_the_page_are_open(start, server):
    proxy = start(key="front-door")
    closed = ["/v1/models", "/models", "/metrics", "/playground/settings"]
    with httpx.Client(base_url=proxy.url) as stranger:
        for header in (b"", b"Bearer wrong", b"front-door", b"Bearer \xe9"):
            stranger.headers["Authorization"] = header.decode("latin-1")
            assert {stranger.get(path).status_code for path in closed} == {401}
            assert {stranger.post(path, json=BODY).status_code for path in (CHAT, "/playground/plain")} == {401}
        assert stranger.get("/health").is_success and stranger.get("/").is_success
    assert not server.calls
    assert proxy.http.post(CHAT, json=BODY, headers={"Host": "chat.example"}).is_success


def test_without_a_key_other_sites_and_rebound_names_are_refused(proxy, server):
    for headers in (
        {"Origin": "https://site.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"},
        {"Host": "site.example", "Origin": "http://site.example"},
        {"Host": "127.0.0.1.site.example"},
        {"Host": "[broken"},
    ):
        assert proxy.http.post(CHAT, json=BODY, headers=headers).status_code in (400, 403), headers
    assert not server.calls
    for headers in ({"Origin": proxy.url}, {"Host": "localhost:9"}, {"Host": "[::1]:9"}, {"Host": "replicas"}):
        assert proxy.http.post(CHAT, json=BODY, headers=headers).is_success, headers


def test_a_large_body_is_refused_whether_or_not_it_declares_its_length(proxy, server):
    assert proxy.post("x" * 100_001).status_code == 413
    assert proxy.http.post(CHAT, content=(b" " * 1000 for _ in range(101))).status_code == 413
    assert not server.calls


def test_a_malformed_request_gets_a_400_that_says_why(proxy, server):
    bodies = [b"", b"{", b"[]", b"\xff\xfe\x00", b"[" * 50_000, b'{"messages": [{"role": "user"}], "top_p": NaN}']
    answers = [proxy.http.post(CHAT, content=body) for body in bodies]
    for messages in (None, [], "hi", ["hi"], [{"content": "x"}], [{"role": "system", "content": [5]}]):
        answers.append(proxy.post(messages=messages))
    answers += [proxy.post(**fields) for fields in ({"model": []}, {"stream": "no"}, {"n": 10**6}, {"tools": 1})]
    assert [(a.status_code, a.json()["error"]["type"]) for a in answers] == [(400, "invalid_request_error")] * 16
    assert not server.calls
    assert "/v1/chat/completions" in proxy.http.get("/v1/embeddings").json()["error"]["message"]


def test_half_an_emoji_does_not_cost_the_request(proxy, server):
    body = rb'{"messages": [{"role": "user", "content": "\ud83d\ude00 \ud83d"}]}'
    assert proxy.http.post(CHAT, content=body).is_success
    assert server.calls[0].question == "😀 \ufffd"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--host", "0.0.0.0"], "METAPROMPTS_API_KEY"),
        (["--host", "0.0.0.0", "--api-key", " "], "METAPROMPTS_API_KEY"),
        (["--prompt", "metsens-hedg"], "metsens-hedge"),
        (["--model", "openai/gpt-4o-mimi"], "gpt-4o-mini"),
        (["--system", "missing.txt"], "missing.txt"),
        (["--model", "openai/gpt-4o-mini", "--mode", "measured", "--estimator", "logprobs"], "metaprompts fit"),
    ],
)
def test_serve_refuses_a_bad_setting_before_it_listens(cli, options, words):
    outcome = cli("serve", "--port", 0, *options)
    assert outcome.code == 2 and words in outcome.err


def test_a_port_in_use_is_named(cli, server):
    outcome = cli("serve", "--port", server.server_port)
    assert outcome.code == 2 and "--port" in outcome.err


@pytest.mark.parametrize("mode", ["prompt", "measured"])
def test_serve_has_a_default_for_all_but_the_model(cli, server, monkeypatch, mode):
    from starlette.testclient import TestClient

    replies = []
    monkeypatch.setattr(
        "metaprompts.cli.serve.run", lambda app, _: replies.append(TestClient(app).post(CHAT, json=BODY))
    )
    outcome = cli("serve", "--port", 0, "--model", "m", "--api-base", server.url, "--mode", mode)
    assert outcome.code == 0 and "/v1" in outcome.err
    assert ("metaprompts" in replies[0].raise_for_status().json()) == (mode == "measured")
    assert bool(server.calls[0].system) == (mode == "prompt")
