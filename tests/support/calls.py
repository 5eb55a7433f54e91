"""Blocking calls through a gateway's client."""

import socket
from contextlib import contextmanager

from metaprompts.sync import gather, run_sync


def chat(question="Capital of France?"):
    return [{"role": "user", "content": question}]


def answer(client, question="Capital of France?"):
    return run_sync(client.answer(chat(question)))


def answers(client, count):
    """`count` different questions at once."""
    return run_sync(gather(client.answer(chat(f"Question {number}?")) for number in range(count)))


def samples(client, k):
    return [reply.text for reply in run_sync(client.samples(chat(), k))]


@contextmanager
def dead_url():
    """A loopback port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/v1"
