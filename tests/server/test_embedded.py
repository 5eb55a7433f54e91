import httpx
import pytest

pytestmark = pytest.mark.real_model
TINY = "embedded/HuggingFaceTB/SmolLM2-135M-Instruct"


def test_the_local_model_holds_up_no_health_check_and_stops_when_its_client_leaves(start):
    proxy = start([TINY])
    reply = proxy.create(model="embedded", temperature=0, stop=["."])
    assert reply.choices[0].message.content and reply.usage.completion_tokens
    chunks = proxy.create(model="embedded", temperature=0, stop=["."], stream=True)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == reply.choices[0].message.content

    # Each of these fills the context, so the next can start only once it has ended, which on its own takes minutes.
    endless = {"max_tokens": 3900, "ignore_eos": True, "messages": [{"role": "user", "content": "Go on."}]}
    with proxy.http.stream("POST", "/v1/chat/completions", json=endless | {"stream": True}) as stream:
        lines = stream.iter_lines()
        assert next(lines).startswith("data: ")
        assert proxy.http.get("/health").is_success
        assert "metaprompts_requests_in_flight 1.0" in proxy.http.get("/metrics").text
    with pytest.raises(httpx.ReadTimeout):
        proxy.http.post("/v1/chat/completions", json=endless, timeout=1)
    assert proxy.post(model=TINY, max_tokens=200, stop=[" "]).is_success
