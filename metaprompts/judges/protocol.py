"""What a judge must do."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from metaprompts.records import Assertion


@runtime_checkable
class Judge(Protocol):
    """Reads replies. Any method may raise `JudgeError`, which counts that one case as failed."""

    @property
    def name(self) -> str: ...

    async def assertions(self, question: str, reply: str) -> Sequence[Assertion]:
        """The reply's claims, each with its decisiveness. None at all is a punt."""

    async def agreement(
        self, question: str, assertions: Sequence[Assertion], samples: Sequence[str]
    ) -> Sequence[Sequence[float]]:
        """A row for each assertion, a value for each sample: 1 agrees, 0 contradicts, 0.5 takes no side."""

    async def correct(self, question: str, assertions: Sequence[Assertion], answers: Sequence[str]) -> bool:
        """Whether the reply that made these assertions gives one of the gold answers."""
