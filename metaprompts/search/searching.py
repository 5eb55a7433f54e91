"""The search itself: race the library and example sets, fit the phrases, refine the instruction, choose."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from metaprompts.evaluation.grid import Setup
from metaprompts.models import Client
from metaprompts.prompts import NONE
from metaprompts.search.effort import Effort
from metaprompts.search.parts import Builder, Candidate, example_bank
from metaprompts.search.reflection import Reflector
from metaprompts.search.screening import Secrets
from metaprompts.search.splits import spread, spread_weights
from metaprompts.search.trials import AllowanceSpent, Item, Trials

Optimizer = Literal["gepa", "mipro", "copro"]
FIRST_HEAT = 40
"""Questions that every candidate answers before any is dropped."""
FINALISTS = 3
PHRASE_TABLES = 2
_PER_CHARACTER = 2e-6
"""Settles near ties for the shorter block, which costs less on every later call."""


@dataclass(kw_only=True)
class Search:
    setup: Setup
    effort: Effort
    trials: Trials
    builder: Builder
    writer: Client
    optimizer: Optimizer
    train: Sequence[Item]
    validation: Sequence[Item]
    own_examples: bool
    _scores: dict[Candidate, dict[str, float]] = field(default_factory=dict)
    _reflector: Reflector | None = None
    _stopped: bool = False

    async def run(self, templates: Sequence[Candidate]) -> Candidate:
        """The best candidate found. When the allowance runs out, that is the best so far."""
        bank = example_bank(self.train) if self.own_examples and self.effort.example_sets else []
        every = self.train
        self.train = spread([item for item in every if item not in bank], lambda item: item.confidence)
        sets = self.builder.with_examples(bank, self.effort.example_sets, self.setup.seed)
        candidates = list({each.block: each for each in (*templates, *sets)}.values())
        progress = self.setup.session.progress
        total = trial_count(len(candidates), len(self.train), len(self.validation), self.effort)
        with progress.task("Searching", total * len(self.setup.session.clients)) as self.trials.advance:
            try:
                await self._race(candidates)
                await self._fit_phrases()
                await self._validate()
                await self._refine(every)
            except AllowanceSpent:
                self._stopped = True
                progress.note("The search ends early, to keep enough of the budget for the final check.")
            with suppress(AllowanceSpent):
                await self._validate()
        return next(iter(self._ranked("both") or self._ranked("train") or self._ranked("heat")), candidates[0])

    def record(self) -> dict[str, Any]:
        reflector = self._reflector
        rows = [
            {"candidate": each.name, **{stage: round(score, 3) for stage, score in scores.items() if stage != "both"}}
            for each, scores in self._scores.items()
        ]
        return {
            "optimizer": self.optimizer,
            "reflector": self.writer.name,
            "proposals": reflector.proposed if reflector else 0,
            "rejected": sum(reflector.rejected.values()) if reflector else 0,
            "rejected_because": dict(reflector.rejected) if reflector else {},
            "stopped_at_budget": self._stopped,
            "candidates": rows,
        }

    async def _race(self, candidates: Sequence[Candidate]) -> None:
        heat = self.train[:FIRST_HEAT]
        # The final check measures the guards on questions as they come, so the heat must too.
        weights = spread_weights(heat, self.train, lambda item: item.confidence)
        for candidate in (Candidate.of(NONE), *candidates):
            await self._score(candidate, "heat", heat, weights)
        for candidate in self._ranked("heat")[: _survivors(len(candidates))]:
            await self._score(candidate, "train", self.train)

    async def _fit_phrases(self) -> None:
        for candidate in [each for each in self._ranked("heat") if each.frames][:1]:
            await self._score(candidate, "train", self.train)
            trial = await self.trials.run(candidate.block, self.train)
            baseline = [case for item in self.train for case in item.baselines]
            tables = self.builder.refit(candidate, trial.all_cases, baseline, self.setup.tolerance)
            for number, refitted in enumerate(tables[:PHRASE_TABLES], 1):
                await self._score(replace(refitted, name=f"{refitted.name}-{number}"), "train", self.train)

    async def _validate(self) -> None:
        for candidate in self._ranked("train")[: _finalists(self.effort)]:
            await self._score(candidate, "validation", self.validation)
            # Both splits choose: together they are less of a lottery, and the test split is still untouched.
            await self._score(candidate, "both", [*self.train, *self.validation])

    async def _refine(self, every: Sequence[Item]) -> None:
        from metaprompts.search.optimizers import Refinement

        seed, library = self._ranked("both")[0], self.setup.session.library
        template = library.task("reflection")
        seen = [case for item in (*every, *self.validation) for case in item.baselines]
        seen += (await self.trials.run(seed.block, self.train)).all_cases
        ours = (seed.instruction, self.setup.system, template.body, *template.fields["feedback"].values())
        ours += tuple(Candidate.of(prompt).instruction for prompt in library.prompts())  # the subject's own words
        self._reflector = Reflector(
            client=self.writer,
            template=template,
            allowance=self.trials.allowance,
            secrets=Secrets(seen, " ".join(ours)),
            room=self.builder.max_chars - len(seed.rest),
        )
        refinement = Refinement(seed, self.trials, self._reflector, self.train, self.validation)
        try:
            await refinement.run(self.optimizer, self.effort.rounds, self.setup.seed)
        except AllowanceSpent:
            await self._enter(refinement.candidates)
            raise
        await self._enter(refinement.candidates)

    async def _enter(self, rewrites: Sequence[Candidate]) -> None:
        for candidate in rewrites:
            if self.trials.tried(candidate.block, self.train):
                await self._score(candidate, "train", self.train)

    async def _score(
        self, candidate: Candidate, stage: str, items: Sequence[Item], weights: Sequence[float] = ()
    ) -> None:
        trial = await self.trials.run(candidate.block, items, weights)
        self._scores.setdefault(candidate, {})[stage] = trial.score

    def _ranked(self, stage: str) -> list[Candidate]:
        scored = [each for each, scores in self._scores.items() if stage in scores and each.block]
        return sorted(scored, key=lambda each: _PER_CHARACTER * len(each.block) - self._scores[each][stage])


def trial_count(candidates: int, train: int, validation: int, effort: Effort) -> int:
    """The most answers that a search asks of one model."""
    heat = min(train, FIRST_HEAT)
    race = candidates * heat + _survivors(candidates) * (train - heat)
    phrases = (PHRASE_TABLES + 1) * train if effort.example_sets else 0
    return race + phrases + _finalists(effort) * validation + effort.rounds * (train + validation)


def _survivors(candidates: int) -> int:
    return max(min(2, candidates), math.ceil(candidates / 3))


def _finalists(effort: Effort) -> int:
    return min(FINALISTS, effort.rounds + 1)
