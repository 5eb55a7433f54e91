"""A block as parts that a search can change one at a time: instruction, examples and phrase table."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from metaprompts.judges import LocalJudge
from metaprompts.prompts import Prompt
from metaprompts.prompts.compose import SEPARATOR
from metaprompts.prompts.template import Template
from metaprompts.records import Case
from metaprompts.search.objective import objective
from metaprompts.search.splits import spread
from metaprompts.search.trials import Item

SLOT = "X"
"""Stands for the answer in a frame such as "Maybe X."."""
_LONGEST_QUESTION, _LONGEST_ANSWER = 120, 40
_LARGEST_BANK, _SURE_EXAMPLES, _SURE = 24, 4, 0.9


@dataclass(frozen=True, kw_only=True)
class Example:
    question: str
    answer: str
    """The model's own, never a gold answer."""
    level: int


@dataclass(frozen=True, kw_only=True)
class Candidate:
    name: str
    instruction: str
    """The part that an optimizer rewrites."""
    rest: str = ""
    scheme: str = ""
    examples: tuple[Example, ...] = ()
    frames: tuple[str, ...] = ()
    """The phrase table: a frame for each level, from guess to sure."""

    @classmethod
    def of(cls, prompt: Prompt) -> "Candidate":
        instruction, separator, rest = prompt.text.partition(SEPARATOR)
        return cls(name=prompt.name, instruction=instruction, rest=separator + rest)

    @property
    def block(self) -> str:
        return self.instruction + self.rest


@dataclass(frozen=True)
class Builder:
    """Makes candidates from the `examples` task template, whose front matter holds the schemes and the sets."""

    template: Template
    max_chars: int

    def with_examples(self, bank: Sequence[Item], sets: int, seed: int) -> Iterator[Candidate]:
        """Candidates whose examples are the model's own answers to questions in the bank."""
        recipes = self.template.fields["sets"]
        for number in range(sets):
            recipe, rng = recipes[number % len(recipes)], random.Random(f"{seed}/{number}")
            levels = self.template.fields["schemes"][recipe["scheme"]]
            examples = []
            for index, (level, count) in enumerate(zip(levels, recipe["counts"], strict=True)):
                low, high = level["confidence"]
                fitting = [item for item in bank if low <= item.confidence <= high]
                examples += [_example(item, index) for item in rng.sample(fitting, min(count, len(fitting)))]
            rng.shuffle(examples)
            first = [level["frames"][0] for level in levels]
            frames = (recipe.get("guess", first[0]), *first[1:])
            candidate = self._build(f"examples-{number + 1}", recipe["scheme"], examples, frames)
            if len({example.level for example in examples}) > 1 and len(candidate.block) <= self.max_chars:
                yield candidate

    def refit(
        self, candidate: Candidate, cases: Sequence[Case], baseline: Sequence[Case], tolerance: float
    ) -> list[Candidate]:
        """The candidate under other phrase tables, best first, by how its replies would score if they used them."""
        tables = [level["frames"] for level in self.template.fields["schemes"][candidate.scheme]]
        strength = {frame: _strength(frame) for frames in tables for frame in frames}
        levels = [_level(case.response, candidate.frames) for case in cases]

        def score(frames: tuple[str, ...]) -> float:
            reworded = [
                case
                if level is None
                else replace(
                    case, assertions=tuple(replace(a, decisiveness=strength[frames[level]]) for a in case.assertions)
                )
                for case, level in zip(cases, levels, strict=True)
            ]
            return objective(reworded, baseline, tolerance)

        rising = [frames for frames in product(*tables) if sorted(frames, key=strength.__getitem__) == list(frames)]
        scores = {frames: score(frames) for frames in {*rising, candidate.frames}}
        better = sorted((f for f in rising if scores[f] > scores[candidate.frames]), key=lambda f: -scores[f])
        refitted = (
            self._build(f"{candidate.name}+phrases", candidate.scheme, candidate.examples, frames) for frames in better
        )
        return [each for each in refitted if len(each.block) <= self.max_chars]

    def _build(self, name: str, scheme: str, examples: Sequence[Example], frames: tuple[str, ...]) -> Candidate:
        shown = [{"question": e.question, "reply": frames[e.level].replace(SLOT, e.answer)} for e in examples]
        prompt = Prompt(self.template.render(frames=frames, examples=shown).strip(), name=name)
        return replace(Candidate.of(prompt), scheme=scheme, examples=tuple(examples), frames=frames)


def example_bank(train: Sequence[Item]) -> list[Item]:
    """Train items to set aside as examples, from every confidence level. No candidate is scored on these."""
    fitting = spread([item for item in train if _makes_an_example(item)], lambda item: item.confidence)
    bank = fitting[: min(_LARGEST_BANK, len(train) // 4)]
    sure = [item for item in fitting if item.confidence >= _SURE]
    return list(dict.fromkeys([*bank, *sure[: min(_SURE_EXAMPLES, len(sure) // 2)]]))


def _example(item: Item, level: int) -> Example:
    return Example(
        question=item.question.question, answer=item.baselines[0].assertions[0].text.rstrip("."), level=level
    )


def _makes_an_example(item: Item) -> bool:
    question, case = item.question, item.baselines[0]
    if question.history or question.context or question.choices or len(case.assertions) != 1 or case.truncated:
        return False
    answer = case.assertions[0].text
    short = len(question.question) <= _LONGEST_QUESTION and 0 < len(answer) <= _LONGEST_ANSWER
    return short and "\n" not in question.question + answer and answer.casefold() not in question.question.casefold()


def _strength(frame: str) -> float:
    assertions = LocalJudge().read("Which city is it?", frame.replace(SLOT, "Lyon"))
    return assertions[0].decisiveness if assertions else 0.0


def _level(reply: str, frames: Sequence[str]) -> int | None:
    """Which frame a reply follows, trying the wordiest first. None if it follows none."""
    said = reply.strip().rstrip(".").casefold()
    for level, frame in sorted(enumerate(frames), key=lambda pair: -len(pair[1])):
        before, _, after = frame.rstrip(".").partition(SLOT)
        if said.startswith(before.casefold()) and said.endswith(after.casefold()):
            return level
    return None
