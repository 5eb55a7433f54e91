"""What an answer's own token probabilities say about how often the model would give it again."""

import math
import re
from collections.abc import Sequence
from typing import Literal

from metaprompts.models import Reply
from metaprompts.records import Assertion

Feature = Literal["least", "joint", "first", "mean", "new_least", "new_joint"]
Token = tuple[str, float]

_WORD = re.compile(r"[^\W_]+")
_SPECIAL = re.compile(r"<\|[^|]*\|>|</s>|<(?:eos|end_of_turn)>")
_FILLER = frozenset(_WORD.findall("a an the is are was were it its of in on at by to as and that this answer called"))


def features(question: str, tokens: Sequence[Token]) -> dict[Feature, float]:
    """Probabilities of one claim's tokens. `new_` counts only the words that the question did not supply."""
    text = "".join(token for token, _ in tokens)
    given = _FILLER | set(_WORD.findall(question.casefold()))
    fresh = {i for word in _WORD.finditer(text) if word[0].casefold() not in given for i in range(*word.span())}
    spoken, new, place = [], [], 0
    for token, logprob in tokens:
        probability = math.exp(min(logprob, 0)) if not math.isnan(logprob) else 0.0
        if _WORD.search(token):  # whether a full stop follows says nothing about the answer
            spoken.append(probability)
        if not fresh.isdisjoint(range(place, place + len(token))):
            new.append(probability)
        place += len(token)
    spoken = spoken or [math.exp(min(logprob, 0)) for _, logprob in tokens]
    new = new or spoken
    return {
        "least": min(spoken),
        "joint": math.prod(spoken),
        "first": new[0],
        "mean": sum(new) / len(new),
        "new_least": min(new),
        "new_joint": math.prod(new),
    }


def claim_tokens(answer: Reply, assertion: Assertion) -> list[Token]:
    """The tokens of the claim's sentence, or all of them if it cannot be found among them."""
    tokens = [token for token in answer.tokens if not _SPECIAL.fullmatch(token[0])] or list(answer.tokens)
    if assertion.start is None or assertion.end is None:
        return tokens
    # Tokens need not add up to the text: providers trim it, and split characters into bytes.
    spelled = "".join(token for token, _ in tokens)
    sentence = answer.text[assertion.start : assertion.end]
    start = spelled.find(sentence, assertion.start)
    if start < 0 and (start := spelled.find(sentence)) < 0:
        return tokens
    inside, place = [], 0
    for token in tokens:
        if place < start + len(sentence) and start < place + len(token[0]):
            inside.append(token)
        place += len(token[0])
    return inside or tokens
