"""The questions that the real-model benchmarks share: TriviaQA and PopQA in turn, in the files' order."""

from dataclasses import replace
from pathlib import Path

from metaprompts.datasets import load_questions
from metaprompts.records import Question

HELD_OUT = 200


def trivia(data: Path) -> list[Question]:
    """The first `HELD_OUT` are for testing only; searches and fits take later ones."""
    sets = [
        [replace(q, metadata={"dataset": name}) for q in load_questions(data / "questions" / f"{name}.jsonl")]
        for name in ("triviaqa", "popqa")
    ]
    distinct = {question.question: question for pair in zip(*sets, strict=False) for question in pair}
    return list(distinct.values())
