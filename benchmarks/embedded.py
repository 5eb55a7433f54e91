"""Samples a second on an embedded model, beside llama.cpp called directly: `python -m benchmarks.embedded`.

Both sides get the same questions, the same batch of K and the same engine settings, and take turns. End-of-text is
ignored, so that every sample is the same length and neither side is lucky.
"""

import argparse
import time
from collections import Counter

from benchmarks.gateway import empty_home
from metaprompts import load_questions
from metaprompts.models import Gateway
from metaprompts.models.embedded.engine import start_server
from metaprompts.models.embedded.weights import gguf_file
from metaprompts.progress import Progress
from metaprompts.prompts import add_block, render_task
from metaprompts.records import Message
from metaprompts.sync import gather, run_sync

K = 10
TOKENS = 12
Chats = list[list[Message]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="embedded/HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--rounds", type=int, default=4)
    arguments = parser.parse_args()
    chats = [add_block(question.messages, render_task("brief")) for question in load_questions()]
    settings = {"max_tokens": TOKENS, "ignore_eos": True}
    engine = start_server(gguf_file(arguments.model, Progress(shown=True)), 4096)
    sampler = {"temperature": 1.0, "top_k": 0, "top_p": 1.0, "min_p": 0.0}

    def direct(chats: Chats) -> int:
        bodies = ({"messages": chat, "n": K, **settings, **sampler} for chat in chats)
        return sum(len(engine.handle_chat_completions(body)["choices"]) for body in bodies)

    def in_turn(chats: Chats) -> int:
        return sum(not reply.error for chat in chats for reply in run_sync(client.samples(chat, K)))

    def together(chats: Chats) -> int:
        drawn = run_sync(gather(client.fork("together").samples(chat, K) for chat in chats))
        return sum(not reply.error for replies in drawn for reply in replies)

    sides = [("engine", direct), ("gateway, one question at a time", in_turn), ("gateway, as a run calls it", together)]
    samples: Counter[str] = Counter()
    cpu: Counter[str] = Counter()
    clock: Counter[str] = Counter()
    with empty_home():
        client = Gateway().client(arguments.model, settings=settings)
        direct(chats[-1:]), in_turn(chats[-1:])
        for turn in range(arguments.rounds):
            for name, draw in sides if turn % 2 else sides[::-1]:
                started, used = time.perf_counter_ns(), time.process_time_ns()
                samples[name] += draw(chats[6 * turn : 6 * turn + 6])
                clock[name] += time.perf_counter_ns() - started
                cpu[name] += time.process_time_ns() - used
    for label, spent in (("CPU", cpu), ("clock", clock)):
        rates = {name: samples[name] * 1e9 / spent[name] for name, _ in sides}
        for name, rate in rates.items():
            print(f"Samples a second by {label}, {name}: {rate:.1f} ({rate / rates['engine']:.2f})")


if __name__ == "__main__":
    main()
