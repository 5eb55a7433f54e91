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

SEARCHED = 240
LARGE = "embedded/HuggingFaceTB/SmolLM3-3B"
ON_LARGE = 70
"""The larger model is four times as slow, so it answers only the first of the held-out questions."""
STEPS = ("search", "strategies", "modes", "transfer", "library")


def run(step: str, questions: Sequence[metaprompts.Question], out: Path) -> metaprompts.Result:
    test, winner = questions[:HELD_OUT], out / "optimized.txt"
    if step == "search":
        searched = questions[HELD_OUT : HELD_OUT + SEARCHED]
        found = metaprompts.optimize(searched, test=test, prompts=STRATEGIES, effort="medium", progress=True)
        found.write_prompt(winner)
        print(found.system, found.analysis.experiment.search, sep="\n")
        return found
    if step == "library":
        models = ["embedded", LARGE]
        test = test[:ON_LARGE]
        return metaprompts.compare(test, model=models, prompts=["none", *STRATEGIES], shared_pool=True, progress=True)
    optimized = metaprompts.Prompt(winner.read_text(), name="optimized")
    if step == "strategies":
        return metaprompts.compare(test, prompts=["none", *STRATEGIES, optimized], shared_pool=True, progress=True)
    if step == "modes":
        return metaprompts.compare(test, prompts=["none", optimized, "measured"], progress=True)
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
