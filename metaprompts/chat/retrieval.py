"""Calling the user's own retriever, whatever it returns."""

import asyncio
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

Retriever = Callable[[str], Any]
"""Takes a question and returns passages, directly or as an awaitable."""

_TEXT_FIELDS = ("page_content", "text", "content", "long_text")


async def retrieve(retriever: Retriever, question: str) -> tuple[str, ...]:
    def search() -> Any:  # in a thread, generators included, so that a slow search blocks no other question
        found = retriever(question)
        return list(found) if inspect.isgenerator(found) else found

    found = await asyncio.to_thread(search)
    return passages(await found if inspect.isawaitable(found) else found)


def passages(found: Any) -> tuple[str, ...]:
    """Texts from strings, mappings, documents (LangChain, LlamaIndex, Haystack) or (document, score) pairs."""
    if found is None:
        return ()
    several = isinstance(found, Iterable) and _text(found) is None and not isinstance(found, Mapping)
    texts = []
    for item in found if several else [found]:
        text = _text(item[0] if isinstance(item, tuple) and item and _text(item) is None else item)
        if text is None:
            raise TypeError(f"a passage must be text or have one of {', '.join(_TEXT_FIELDS)}, not {type(item)}")
        texts.append(text.strip())
    return tuple(dict.fromkeys(filter(None, texts)))


def _text(item: Any) -> str | None:
    fields = (item.get(name) if isinstance(item, Mapping) else getattr(item, name, None) for name in _TEXT_FIELDS)
    return item if isinstance(item, str) else next((field for field in fields if isinstance(field, str)), None)
