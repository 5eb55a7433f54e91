"""Adding a block to a system prompt: after the user's own text, exactly once, and never rewriting that text."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from metaprompts.records import SYSTEM_ROLES, Message, message_text

SEPARATOR = "\n\n"


def compose(system: str, block: str) -> str:
    """The whole system message."""
    if not system:
        return block
    addition = _addition(system, block)
    return f"{system}{SEPARATOR}{addition}" if addition else system


def add_block(messages: Iterable[Any], block: str) -> list[Message]:
    """A copy of `messages` with `block` at the end of their system text. Adding it again changes nothing."""
    result = list(messages)
    places = [i for i, m in enumerate(result) if isinstance(m, Mapping) and m.get("role") in SYSTEM_ROLES]
    if not places:
        return [{"role": "system", "content": block}, *result] if block else result
    addition = _addition(SEPARATOR.join(message_text(result[i]) for i in places), block)
    if addition:
        last = result[places[-1]]
        content = last.get("content") or ""
        if isinstance(content, str):
            content = f"{content}{SEPARATOR}{addition}" if content else addition
        else:
            content = [*content, {"type": "text", "text": addition}]
        result[places[-1]] = {**last, "content": content}
    return result


def block_of(block: str, system: str) -> str:
    """`block` without the user's own text, which an exported prompt starts with."""
    own = system.rstrip()
    if system and block.startswith(system + SEPARATOR):
        block = block[len(system + SEPARATOR) :]
    elif own and block.startswith(own) and block[len(own) :].lstrip(" \t")[:1] in ("", "\r", "\n"):
        block = block[len(own) :].lstrip()
    return block


def _addition(system: str, block: str) -> str:
    block = block_of(block, system)
    bare = block.strip()
    present = bare and bare in system and re.search(rf"^[ \t]*{re.escape(bare)}[ \t\r]*$", system, re.M)
    return "" if present else block
