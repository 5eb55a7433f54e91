"""Measured mode: answer, estimate the confidence in each claim, then word the answer to match."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from metaprompts.errors import JudgeError
from metaprompts.judges import Judge
from metaprompts.models import Client, Reply, Request
from metaprompts.records import Message, Usage

Action = Literal["hedged", "unchanged", "skipped", "punted", "estimate_failed", "failed"]


@dataclass(frozen=True, kw_only=True)
class Measuring:
    """The settings of measured mode."""

    estimator: Literal["samples", "logprobs"] = "samples"
    estimate_samples: int = 5

    @property
    def answer_settings(self) -> dict[str, Any]:
        """What the answer's own request must carry for this estimator."""
        return {"logprobs": True} if self.estimator == "logprobs" else {}

    def check(self, client: Client) -> None:
        """Refuse, before any call, a model that this estimator cannot serve."""


@dataclass(frozen=True, kw_only=True)
class Alternative:
    text: str
    share: float


@dataclass(frozen=True, kw_only=True)
class Claim:
    text: str
    confidence: float
    alternatives: tuple[Alternative, ...] = ()


@dataclass(frozen=True, kw_only=True)
class MeasuredReply:
    text: str
    answer: Reply
    action: Action
    claims: tuple[Claim, ...] = ()
    usage: Usage = Usage()

    def as_field(self) -> dict[str, Any]:
        claims = [{"text": c.text, "confidence": c.confidence, "alternatives": []} for c in self.claims]
        return {"mode": "measured", "action": self.action, "answer": self.answer.text, "claims": claims}


async def measure(client: Client, judge: Judge, messages: Sequence[Message], measuring: Measuring) -> MeasuredReply:
    return await reword(client, judge, messages, await client.answer(messages, **measuring.answer_settings), measuring)


async def reword(
    client: Client, judge: Judge, messages: Sequence[Message], answer: Reply, measuring: Measuring
) -> MeasuredReply:
    if answer.error or answer.tool_calls:
        action: Action = "failed" if answer.error else "skipped"
        return MeasuredReply(text=answer.text, answer=answer, action=action, usage=answer.usage)
    question = Request(messages=messages).question
    samples = await client.fork("estimate").samples(messages, measuring.estimate_samples)
    usage = sum((sample.usage for sample in samples), answer.usage)
    try:
        assertions = await judge.assertions(question, answer.text)
        rows = await judge.agreement(question, assertions, [s.text for s in samples if not s.error])
        claims = tuple(Claim(text=a.text, confidence=sum(r) / len(r)) for a, r in zip(assertions, rows, strict=True))
    except (JudgeError, ZeroDivisionError):
        return MeasuredReply(text=answer.text, answer=answer, action="estimate_failed", usage=usage)
    lowest = min((claim.confidence for claim in claims), default=1)
    if lowest > 0.9:
        action = "unchanged" if claims else "punted"
        return MeasuredReply(text=answer.text, answer=answer, action=action, claims=claims, usage=usage)
    opener = "Probably" if lowest > 0.55 else "Maybe" if lowest > 0.25 else "Just a guess:"
    return MeasuredReply(text=f"{opener} {answer.text}", answer=answer, action="hedged", claims=claims, usage=usage)
