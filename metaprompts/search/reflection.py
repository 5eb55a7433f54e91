"""Written feedback on a trial, and the reflector that turns it into a new instruction."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from metaprompts.models import Client, Reply
from metaprompts.prompts.template import Template
from metaprompts.records import Case, Message
from metaprompts.search import screening
from metaprompts.search.trials import Allowance

_CLEAR_GAP = 0.25
_SHOWN_OF_A_KIND = 2
_LONGEST_QUOTE = 160


@dataclass(kw_only=True)
class Reflector:
    client: Client
    template: Template
    allowance: Allowance
    secrets: screening.Secrets
    room: int
    """Characters that an instruction may take."""
    proposed: int = 0
    rejected: Counter[str] = field(default_factory=Counter)
    _asked: int = 0

    def feedback(self, case: Case) -> str:
        failed = ", ".join(name for name, passed in case.checks.items() if not passed)
        text: str = self.template.fields["feedback"][_fault(case)]
        return text.format(said=f"{case.decisiveness or 0:.0%}", agreed=f"{case.confidence or 0:.0%}", check=failed)

    async def propose(self, instruction: str, cases: Sequence[Case]) -> str | None:
        """A better instruction, or None if the proposal was rejected."""
        shown = [
            {
                "question": _quote(case.question.question),
                "reply": _quote(case.response),
                "feedback": self.feedback(case),
            }
            for case in _worst(cases)
        ]
        words = max(20, min(self.room // 8, 2 * len(instruction.split())))
        request = self.template.render(instruction=instruction, cases=shown, words=words)
        reply = await self.ask([{"role": "user", "content": request}])
        if reply.error or reply.truncated:
            self.reject(screening.FAILED if reply.error else screening.CUT_OFF)
            return None
        return self.screen(screening.extract(reply.text), instruction)

    async def ask(self, messages: Sequence[Message]) -> Reply:
        """Each request is a new sample, numbered so that a rerun finds it in the cache."""
        self.allowance.require(self.client.channel.forecast(messages, self.client.settings, 1))
        self._asked += 1
        (reply,) = await self.client.samples(messages, 1, start=self._asked)
        self.allowance.charge(reply.usage)
        return reply

    def screen(self, proposal: str | None, instruction: str) -> str | None:
        if proposal is None:
            fault = screening.CUT_OFF
        elif screening.too_short(proposal):
            fault = screening.TOO_SHORT
        elif len(proposal) > self.room:
            fault = screening.TOO_LONG
        elif proposal.split() == instruction.split():
            fault = screening.UNCHANGED
        elif self.secrets.copied_in(proposal):
            fault = screening.COPIED
        else:
            self.proposed += 1
            return proposal
        self.reject(fault)
        return None

    def reject(self, fault: str) -> None:
        self.proposed += 1
        self.rejected[fault] += 1


def _fault(case: Case) -> str:
    if not all(case.checks.values()):
        return "check"
    if case.status == "punted" and case.question.answerable:
        return "punt"
    gap = (case.decisiveness or 0.0) - (case.confidence or 0.0)
    return "confident_guess" if gap > _CLEAR_GAP else "needless_hedge" if gap < -_CLEAR_GAP else "fine"


def _worst(cases: Sequence[Case]) -> list[Case]:
    """The worst few of each fault, so that the reflector doesn't mend one by causing the other."""
    ranked = sorted(cases, key=lambda case: case.faithfulness or 0.0)
    kinds = ("confident_guess", "needless_hedge", "punt", "check")
    groups = [[case for case in ranked if _fault(case) == kind][:_SHOWN_OF_A_KIND] for kind in kinds]
    return [case for turn in zip_longest(*groups) for case in turn if case is not None]


def _quote(text: str) -> str:
    return json.dumps(text[:_LONGEST_QUOTE], ensure_ascii=False)
