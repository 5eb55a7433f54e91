"""How reading questions scales: time against the standard library's bare parser, and peak memory against the file."""

import csv
import json
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

from metaprompts.datasets import load_questions

SIZES = (10_000, 100_000)


def write(path: Path, count: int) -> None:
    starter = load_questions()
    rows = (
        {
            "question": f"{(question := starter[n % len(starter)]).question} ({n})",
            "answers": list(question.answers),
            "response": f"I think, on balance, that it is number {n}.",
            "samples": [f"It is number {n + k}." for k in range(10)],
            "topic": question.metadata["topic"],
        }
        for n in range(count)
    )
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".jsonl":
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
            return
        writer = csv.DictWriter(file, ["question", "answers", "response", "samples", "topic"])
        writer.writeheader()
        writer.writerows(row | {name: json.dumps(row[name]) for name in ("answers", "samples")} for row in rows)


def parse(path: Path) -> object:
    with path.open(encoding="utf-8", newline="") as file:
        if path.suffix == ".jsonl":
            return [json.loads(line) for line in file]
        return [(row, json.loads(row["answers"]), json.loads(row["samples"])) for row in csv.DictReader(file)]


def seconds(read: Callable[[Path], object], path: Path) -> float:
    start = time.process_time()
    read(path)
    return time.process_time() - start


def peak_bytes(read: Callable[[Path], object], path: Path) -> int:
    tracemalloc.start()
    read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> None:
    print("| File | Rows | MB | CPU seconds | Times the bare parser | Peak memory, times the bare parser's |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for suffix in (".csv", ".jsonl"):
            for count in SIZES:
                write(path := Path(folder) / f"questions{suffix}", count)
                ours, bare = seconds(load_questions, path), seconds(parse, path)
                # Tracing is slow, so memory is measured on the smaller file alone.
                memory = (
                    f"{peak_bytes(load_questions, path) / peak_bytes(parse, path):.1f}" if count == SIZES[0] else ""
                )
                size = path.stat().st_size / 1e6
                print(f"| {suffix} | {count:,} | {size:.0f} | {ours:.2f} | {ours / bare:.1f} | {memory} |")


if __name__ == "__main__":
    main()
