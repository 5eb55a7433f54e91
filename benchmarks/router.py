"""One rate-limited server against three behind a Router, then with one killed: `python -m benchmarks.router`.

Each server is a process on loopback that takes 0.2 s a request, allows RATE requests a second from a bucket of one
second's worth, and answers the rest with 429 and `Retry-After: 1`.
"""

import argparse
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import yaml

import metaprompts
from benchmarks.gateway import empty_home, served
from tests.support import world
from tests.support.server import Call, Refuse

RATE = 3
_lock = threading.Lock()
_bucket = {"tokens": float(RATE), "at": time.monotonic()}


def limited(call: Call) -> str:
    if not hasattr(call, "admitted"):  # the script runs once for each choice of a request
        with _lock:
            now = time.monotonic()
            _bucket.update(tokens=min(RATE, _bucket["tokens"] + (now - _bucket["at"]) * RATE), at=now)
            if _bucket["tokens"] < 1:
                raise Refuse(429, "Too many requests", {"Retry-After": "1"})
            _bucket["tokens"] -= 1
        vars(call)["admitted"] = True
        time.sleep(0.2)
    return world.script(call)


def run(urls: Sequence[str], questions: int) -> tuple[float, int]:
    """Cases a second, and the cases that failed. A single server is called directly."""
    with empty_home() as folder:
        router = Path(folder, "router.yaml")
        group = [{"model_name": "pool", "litellm_params": {"model": "openai/m", "api_base": url}} for url in urls]
        router.write_text(yaml.safe_dump({"model_list": group}))
        rows, started = world.rows(questions), time.perf_counter()
        if len(urls) == 1:
            result = metaprompts.evaluate(rows, model="openai/m", api_base=urls[0])
        else:
            result = metaprompts.evaluate(rows, router=router)
        return questions / (time.perf_counter() - started), questions - result.summary.scored


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=40, help="for each server")
    each = parser.parse_args().questions
    with ExitStack() as stack:
        urls, processes = zip(*(stack.enter_context(served(limited)) for _ in range(3)), strict=True)
        run(urls, 1)  # imports
        one, lost = run(urls[:1], each)
        print(f"The servers allow {RATE / 2} cases a second each.\nOne server: {one:.2f} cases a second, {lost} lost")
        three, lost = run(urls, 3 * each)
        print(f"Three servers: {three:.2f} cases a second ({three / one:.2f} times one), {lost} lost")
        threading.Timer(5, processes[0].kill).start()
        rate, lost = run(urls, 2 * each)
        assert not processes[0].is_alive()
        print(f"Three servers, one killed after 5 s: {rate:.2f} cases a second, {lost} of {2 * each} lost")


if __name__ == "__main__":
    main()
