"""UQLM's side of `benchmarks.confidence_speed`, run by a Python that has UQLM.

It gets its cheapest NLI set-up: each sample against the answer only, with no clustering and no choice of a best reply.
"""

import asyncio
import json
import sys
import time
from pathlib import Path


async def main(file: str, url: str, samples: str, nli: str) -> None:
    from langchain_openai import ChatOpenAI
    from pydantic import SecretStr
    from uqlm import BlackBoxUQ  # type: ignore[import-not-found]

    questions = [row["question"] for row in json.loads(Path(file).read_text())]  # noqa: ASYNC240
    names = ["noncontradiction", "entailment"]
    model = ChatOpenAI(model="m", base_url=url, api_key=SecretStr("none"), temperature=0)
    scorer = BlackBoxUQ(llm=model, scorers=names, nli_model_name=nli, use_best=False, device="cpu")

    # UQLM reads a model's outputs in one fixed order, which not every NLI model has.
    reader = scorer.scorer_objects["consistency"].nli
    places = {label.lower(): place for place, label in reader.model.config.id2label.items()}
    order = [places[label] for label in reader.label_mapping]
    for parameter in reader.model.classifier.parameters():
        parameter.data = parameter.data[order]

    started = time.process_time()
    answers = await scorer.generate_original_responses(prompts=questions)
    drawn = await scorer.generate_candidate_responses(prompts=questions, num_responses=int(samples))
    sampled = time.process_time()
    found = scorer.score(responses=answers, sampled_responses=drawn, show_progress_bars=False).data
    seconds = {"start-up": started, "calls": sampled - started, "NLI": time.process_time() - sampled}
    print(json.dumps({"scores": {name: list(map(float, found[name])) for name in names}, "seconds": seconds}))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
