"""The bridge from blocking callers to the async core."""

import asyncio
import os
import threading
from collections.abc import Awaitable, Coroutine, Iterable
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


@cache
def _loop(_process: int) -> asyncio.AbstractEventLoop:
    # One long-lived loop, because LiteLLM ties its connections to the loop that opened them. A fork gets its own.
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="metaprompts", daemon=True).start()
    return loop


def run_sync(work: Coroutine[Any, Any, T]) -> T:
    """Run `work` to its end from blocking code, also inside a notebook's running loop. Ctrl-C cancels it."""
    future = asyncio.run_coroutine_threadsafe(work, _loop(os.getpid()))
    try:
        return future.result()
    except BaseException:
        future.cancel()
        raise


async def gather(work: Iterable[Awaitable[T]]) -> list[T]:
    """Results in order. The first error cancels the rest and is raised as itself, not in a group."""
    tasks = [asyncio.ensure_future(item) for item in work]
    try:
        return list(await asyncio.gather(*tasks))
    except BaseException:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        raise
