"""The latency that `serve` adds in prompt mode, beside LiteLLM's proxy: `python -m benchmarks.proxy_latency`.

Both run one worker in front of the same stand-in upstream on loopback. The upstream alone and the two proxies take
turns in short rounds, so that other load on the machine hits them alike. With --replicas, it kills one of two
replicas behind nginx under load instead. For the peer, see tests/support/install_litellm_proxy.py.
"""

import argparse
import asyncio
import json
import secrets
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import aiohttp
import numpy as np
from aiohttp import web

from tests.support.processes import Running, free_port, litellm_proxy, litellm_proxy_command, nginx, serve, started

KEY = f"sk-{secrets.token_hex(32)}"
WORDS = "The capital of France is Paris, which lies on the Seine.".split(" ")  # noqa: SIM905
# The upstream's delay in seconds, and whether the reply is streamed.
SCENARIOS = {"instant upstream": (0.0, False), "upstream of 1 s": (1.0, False), "first token, 1 s": (1.0, True)}


async def upstream(request: web.Request) -> web.StreamResponse:
    body = await request.json()
    await asyncio.sleep(float(body["messages"][-1]["content"]))
    head = {"id": "chatcmpl-1", "created": 1, "model": "m"}
    if not body.get("stream"):
        choice = {"index": 0, "message": {"role": "assistant", "content": " ".join(WORDS)}, "finish_reason": "stop"}
        usage = {"prompt_tokens": 9, "completion_tokens": 11, "total_tokens": 20}
        return web.json_response({**head, "object": "chat.completion", "choices": [choice], "usage": usage})
    deltas: list[dict[str, object]] = [{"delta": {"content": f"{word} "}} for word in WORDS]
    chunks = [
        json.dumps({**head, "object": "chat.completion.chunk", "choices": [{"index": 0, **choice}]})
        for choice in [*deltas, {"delta": {}, "finish_reason": "stop"}]
    ]
    return web.Response(text="".join(f"data: {c}\n\n" for c in [*chunks, "[DONE]"]), content_type="text/event-stream")


async def load(
    url: str, clients: int, each: int, delay: float, stream: bool, on_reply: Callable[[int], None] = lambda _: None
) -> list[float]:
    """Seconds to the first byte of text, for each request that succeeded. A client asks again once it has a reply."""
    body = {"model": "m", "messages": [{"role": "user", "content": str(delay)}], "stream": stream}
    seconds: list[float] = []

    async def client(number: int) -> None:
        await asyncio.sleep(delay * number / clients)  # people don't all press Enter at once
        for _ in range(each):
            sent = time.perf_counter()
            async with http.post(f"{url}/v1/chat/completions", json=body) as response:
                first = await response.content.readany()
                taken = time.perf_counter() - sent
                if response.status == 200 and b"Seine" in first + await response.content.read():
                    seconds.append(taken)
                    on_reply(len(seconds))

    async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {KEY}"}) as http:
        await asyncio.gather(*map(client, range(clients)))
    return seconds


def compare(targets: dict[str, Running], clients: int, rounds: int, each: int) -> None:
    for target in targets.values():
        for stream in (False, True):
            asyncio.run(load(target.wait().url, clients, 1, 0, stream))
    print(f"Added ms, {clients} clients, {clients * rounds * each} requests a cell")
    print(f"{'':18}{'':8}{'ours':>8}{'LiteLLM':>9}{'ratio':>7}")
    for scenario, (delay, stream) in SCENARIOS.items():
        seconds: dict[str, list[float]] = {name: [] for name in targets}
        for turn in range(rounds):
            for name in list(targets)[:: -1 if turn % 2 else 1]:
                seconds[name] += asyncio.run(load(targets[name].url, clients, each, delay, stream))
        if failed := [name for name, taken in seconds.items() if len(taken) < clients * rounds * each]:
            sys.exit(f"Requests failed for {failed}.")
        for label, percentile in (("median", 50), ("p99", 99)):
            alone, ours, peer = (1000 * np.percentile(taken, percentile) for taken in seconds.values())
            ratio = (ours - alone) / (peer - alone)
            print(f"{scenario:18}{label:8}{ours - alone:8.0f}{peer - alone:9.0f}{ratio:7.2f}", flush=True)


def kill_a_replica(front: Running, victim: Running, clients: int) -> None:
    each = 20

    def kill_halfway(replies: int) -> None:
        if replies == clients * each // 2:
            victim.process.kill()

    answered = len(asyncio.run(load(front.url, clients, each, 0.2, False, kill_halfway)))
    print(f"{answered} of {clients * each} requests answered; the replica ended with {victim.process.poll()}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=50, choices=range(1, 101), metavar="N")
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--each", type=int, default=2, help="requests a client makes in a round")
    parser.add_argument("--replicas", action="store_true")
    parser.add_argument("--upstream", type=int, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.upstream:
        app = web.Application()
        app.router.add_post("/v1/chat/completions", upstream)
        app.router.add_get("/health", lambda _: asyncio.sleep(0, web.Response()))
        return web.run_app(app, host="127.0.0.1", port=given.upstream, access_log=None)
    if not given.replicas and not litellm_proxy_command():
        sys.exit("LiteLLM's proxy was not found. See tests/support/install_litellm_proxy.py.")
    with ExitStack() as stack:
        start = stack.enter_context
        folder, port = Path(start(tempfile.TemporaryDirectory())), free_port()
        command = [sys.executable, "-m", "benchmarks.proxy_latency", "--upstream", port]
        alone = start(started(command, port, folder, "/health"))
        options = ["--model", "openai/m", "--api-base", f"{alone.url}/v1"]
        ours = start(serve(folder, *options, METAPROMPTS_API_KEY=KEY, OPENAI_API_KEY="none"))
        if given.replicas:
            second = start(serve(folder, *options, METAPROMPTS_API_KEY=KEY, OPENAI_API_KEY="none"))
            front = start(nginx(folder, [ours.wait().port, second.wait().port]))
            return kill_a_replica(front.wait(), second, given.clients)
        reach = {"model": "openai/m", "api_base": f"{alone.url}/v1", "api_key": "none"}
        config = {"model_list": [{"model_name": "m", "litellm_params": reach}]}
        peer = start(litellm_proxy(folder, config, KEY, LITELLM_LOG="ERROR", LITELLM_MODE="PRODUCTION"))
        return compare({"alone": alone, "ours": ours, "peer": peer}, given.clients, given.rounds, given.each)


if __name__ == "__main__":
    main()
