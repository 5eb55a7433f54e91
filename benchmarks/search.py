"""The search on the embedded model, and its winner against MetaFaith's strategies and on a second model.

    python -m benchmarks.search --data ../shared/data --out FOLDER [STEP ...]

Every call is cached, so an interrupted step goes on where it stopped.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import metaprompts
from benchmarks.questions import HELD_OUT, trivia
from metaprompts.evaluation.grid import STRATEGIES

SEARCHED = slice(HELD_OUT, 400)
TESTED = slice(640, 840)
"""Questions that had no part in designing any prompt."""
LARGE = "embedded/HuggingFaceTB/SmolLM3-3B"
ON_LARGE = 70
"""The larger model is several times as slow, so it answers only this many questions."""
STEPS = ("search", "strategies", "transfer", "library")


def run(step: str, questions: Sequence[metaprompts.Question], out: Path) -> metaprompts.Result:
    test, winner = questions[TESTED], out / "optimized.txt"
    if step == "search":
        found = metaprompts.optimize(questions[SEARCHED], test=test, progress=True)
        found.write_prompt(winner)
        print(found.system, found.analysis.experiment.search, sep="\n")
        return found
    if step == "library":
        prompts, models = ["none", *STRATEGIES], ["embedded", LARGE]
        return metaprompts.compare(questions[:ON_LARGE], model=models, prompts=prompts, shared_pool=True, progress=True)
    optimized = metaprompts.Prompt(winner.read_text(), name="optimized")
    if step == "strategies":
        return metaprompts.compare(test, prompts=["none", *STRATEGIES, optimized], shared_pool=True, progress=True)
    return metaprompts.compare(
        test[:ON_LARGE], model=LARGE, prompts=["none", optimized], shared_pool=True, progress=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("steps", nargs="*", help=f"any of {', '.join(STEPS)}; default: all")
    arguments = parser.parse_args()
    for step in arguments.steps or STEPS:
        if step not in STEPS:
            parser.error(f"unknown step {step}")
        result = run(step, trivia(arguments.data), arguments.out)
        result.save(arguments.out / f"{step}.jsonl")
        result.write(arguments.out / f"{step}.md", by="dataset")
        result.write(arguments.out / f"{step}.html", by="dataset")
        print((arguments.out / f"{step}.md").read_text())


if __name__ == "__main__":
    main()
