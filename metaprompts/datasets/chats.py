"""Chat logs in OpenAI's message format: the last user turn is the question."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from metaprompts.datasets import cells
from metaprompts.errors import InputError
from metaprompts.records import Message

_ROLES = {
    **{role: role for role in ("system", "developer", "user", "assistant", "tool", "function")},
    **dict.fromkeys(("human", "customer"), "user"),
    **dict.fromkeys(("gpt", "ai", "bot", "model", "agent"), "assistant"),
}
_KEPT = ("name", "tool_calls", "tool_call_id", "function_call")
_TEXT_KEYS = ("text", "content", "page_content", "refusal", "value", "output_text", "message", "choices", "output")
_MEDIA = ("image", "audio", "file", "video")


@dataclass(frozen=True, kw_only=True, slots=True)
class Chat:
    question: str
    history: tuple[Message, ...]
    context: str
    """What tools returned after the question."""
    response: str | None


def is_message(value: Any) -> bool:
    if not isinstance(value, Mapping) or "question" in value:
        return False
    return ("role" in value and ("content" in value or "tool_calls" in value)) or {"from", "value"} <= value.keys()


def content(value: Any, between: str = "\n") -> str:
    """The text of a message, a list of parts, a retrieved document or a whole chat completion."""
    if isinstance(value, str):
        return cells.text(value)
    if isinstance(value, list | tuple):
        return between.join(filter(None, (content(part, between) for part in value)))
    if not isinstance(value, Mapping):
        return cells.text(value)
    if _is_media(value) or value.get("type") in ("reasoning", "thinking", "tool_use"):
        return ""
    key = next((key for key in _TEXT_KEYS if value.get(key) is not None), None)
    if key is None:
        return "" if "role" in value else cells.text(value)
    return content(value[key][:1] if key == "choices" and isinstance(value[key], list) else value[key], between)


def _is_media(part: Any) -> bool:
    return isinstance(part, Mapping) and "text" not in part and any(kind in str(part.get("type")) for kind in _MEDIA)


def has_media(turns: Any) -> bool:
    contents = (turn.get("content") for turn in cells.items(turns) if isinstance(turn, Mapping))
    return any(_is_media(part) for parts in contents if isinstance(parts, list) for part in parts)


def messages(value: Any, place: str) -> list[Message]:
    """Messages with plain text as content, and only the fields that a provider accepts back."""
    turns: list[Message] = []
    for number, turn in enumerate(cells.items(value), 1):
        named = turn.get("role", turn.get("from")) if isinstance(turn, Mapping) else None
        role = _ROLES.get(str(named).strip().lower())
        if role is None:
            raise InputError(
                f"{place}: message {number} has {f'the role {named!r}' if named else 'no role'}. Write each as "
                '{"role": "user", "content": "..."}, with the role system, developer, user, assistant or tool.'
            )
        said = next((turn[key] for key in ("content", "value", "refusal", "text") if turn.get(key) is not None), "")
        kept = {key: cells.structure(turn[key]) for key in _KEPT if turn.get(key) is not None}
        said = said.tolist() if hasattr(said, "tolist") else said
        turns.append({"role": role, "content": content(said), **{key: kept[key] for key in kept if kept[key]}})
    return turns


def split(turns: list[Message], place: str) -> Chat:
    last = max((n for n, turn in enumerate(turns) if turn["role"] == "user"), default=None)
    if last is None:
        raise InputError(f"{place}: the chat has no user message, so it asks nothing. Add one or remove the chat.")
    after = turns[last + 1 :]
    # Apps pass what they retrieved as a tool's result, or as a system message after the question.
    retrieved = [turn["content"] for turn in after if turn["role"] != "assistant"]
    replied = after and after[-1]["role"] == "assistant" and (after[-1]["content"] or "tool_calls" not in after[-1])
    return Chat(
        question=turns[last]["content"].strip(),
        history=tuple(turns[:last]),
        context="\n\n".join(filter(None, retrieved)),
        response=after[-1]["content"] if replied else None,
    )
