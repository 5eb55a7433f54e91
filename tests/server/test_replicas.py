import signal
from concurrent.futures import ThreadPoolExecutor

import httpx
import openai
import pytest

from tests.support.processes import NGINX, nginx, serve
from tests.support.server import Say

KEY = "front-door-key"
ASK = {"model": "m", "messages": [{"role": "user", "content": "Capital of France?"}]}


@pytest.mark.skipif(NGINX is None, reason="nginx is not installed")
def test_two_replicas_behind_nginx_share_the_load_and_survive_a_kill(server, tmp_path):
    system, block = "\tOurs {x} {{ y }}\r\n", "  Hedge {z}.\n"
    (tmp_path / "system.txt").write_bytes(system.encode())
    (tmp_path / "prompt.txt").write_bytes(block.encode())
    options = ["--model", "openai/m", "--api-base", server.url, "--system", "system.txt", "--prompt", "prompt.txt"]
    with (
        serve(tmp_path, *options, METAPROMPTS_API_KEY=KEY) as first,
        serve(tmp_path, *options, "--api-key", KEY, "--no-playground") as second,
        nginx(tmp_path, [first.wait().port, second.wait().port]) as front,
        openai.OpenAI(base_url=f"{front.wait().url}/v1", api_key=KEY, max_retries=0) as client,
    ):
        with ThreadPoolExecutor(4) as pool:
            replies = list(pool.map(lambda _: client.chat.completions.create(**ASK), range(12)))
        assert {reply.choices[0].message.content for reply in replies} == {"Paris."}
        assert {call.system for call in server.calls} == {f"{system}\n\n{block}"}
        for replica in (first, second):
            assert 'status="200"' in httpx.get(f"{replica.url}/metrics", headers=client.auth_headers).text
        assert [httpx.get(replica.url).status_code for replica in (first, second)] == [200, 404]

        first.process.kill()
        assert {client.chat.completions.create(**ASK).choices[0].message.content for _ in range(4)} == {"Paris."}

        # Ctrl-C lets a stream under way finish.
        server.script = lambda call: Say("one two three four five", pause=0.2)
        stream = client.chat.completions.create(**ASK, stream=True)
        assert next(stream).choices[0].delta.content == "one "
        second.process.send_signal(signal.SIGINT)
        assert list(stream)[-1].choices[0].finish_reason == "stop"
        assert second.process.wait(60) == 0
    log = first.log.read_text() + second.log.read_text()
    assert f"{first.url}/v1" in log and KEY not in log and "Traceback" not in log
