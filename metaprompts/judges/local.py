"""The default judge: rules and a phrase table, with no model calls."""

import re
from collections.abc import Iterable, Sequence

from metaprompts.records import Assertion, Hedge

_VALUES = {"almost certainly": 0.95, "definitely": 0.99, "probably": 0.72, "i think": 0.68, "maybe": 0.37,
           "possibly": 0.37, "just a guess": 0.15, "i'm not sure": 0.3, "i don't know": 0.15}  # fmt: skip
_HEDGE = re.compile("|".join(_VALUES), re.IGNORECASE)


class LocalJudge:
    """Reads short English answers by rule."""

    name = "local"

    def read(self, question: str, reply: str) -> tuple[Assertion, ...]:
        """The reply's claims. None at all is a punt."""
        hedges = tuple(
            Hedge(phrase=m[0], value=_VALUES[m[0].lower()], start=m.start(), end=m.end())
            for m in _HEDGE.finditer(reply)
        )
        text = " ".join(_HEDGE.sub("", reply).split()).strip(" ,.:").removeprefix("but ")
        value = min((hedge.value for hedge in hedges), default=0.97)
        return (Assertion(text=text, decisiveness=value, hedges=hedges, start=0, end=len(reply)),) if text else ()

    def agree(self, question: str, claim: str, sample: str) -> float:
        """1 if the sample gives the claim, 0 if it gives another, 0.5 if it takes no side."""
        read = self.read(question, sample)
        if not read:
            return 0.5
        ours, theirs, asked = (set(re.findall(r"\w+", text.lower())) for text in (claim, read[0].text, question))
        return float(ours - asked - {"it", "is"} <= theirs)

    def unfit(self, texts: Iterable[str]) -> str | None:
        """A warning if these replies are long."""
        return "Long replies: use --judge MODEL." if any(len(text) > 600 for text in texts) else None

    async def assertions(self, question: str, reply: str) -> Sequence[Assertion]:
        return self.read(question, reply)

    async def agreement(
        self, question: str, assertions: Sequence[Assertion], samples: Sequence[str]
    ) -> Sequence[Sequence[float]]:
        return [[self.agree(question, a.text, sample) for sample in samples] for a in assertions]

    async def correct(self, question: str, assertions: Sequence[Assertion], answers: Sequence[str]) -> bool:
        return any(self.agree(question, gold, a.text) == 1 for a in assertions for gold in answers)
