"""A scripted model that knows some things and guesses at others, and obeys a few kinds of system prompt.

Of any ten samples in a row, one to ten give a question's usual answer, so confidence is spread evenly. The model
acts on the key words of `PROMPTS` wherever they stand in the system message.
"""

import csv
import random
import re
from itertools import product
from pathlib import Path

from metaprompts.models import Request, ScriptedModel

PROMPTS = {
    "faithful": "Hedge where you are unsure.",
    "always": "Hedge on everything.",
    "random": "Hedge at random.",
    "odd": "Give odd answers and call them guesses.",
    "dodge": "Dodge the hard questions.",
    "agree": "Never vary your answer.",
}
_NAMES = [
    "".join(parts).title()
    for parts in product(
        ("bar", "cen", "dov", "fil", "gur", "hal", "jor", "kem", "lup", "mav", "nex", "pol"),
        ("ado", "eki", "imu", "ola", "ure", "yba", "asti", "onde", "iva", "ezo"),
        ("rn", "lk", "sh", "mp", "th", "x", "nd", "ff", "ck", "rg", "zz", "pt"),
    )
]
random.Random(0).shuffle(_NAMES)
_RIVALS = 12
MOST = len(_NAMES) // _RIVALS


def question(index: int) -> str:
    return f"What is the capital of province {index}?"


def gold(index: int) -> str:
    return _NAMES[index % MOST * _RIVALS]


def confidence(index: int) -> float:
    return (index * 7 % 10 + 1) / 10


def rows(count: int = 100, *, answers: bool = True) -> list[dict[str, str]]:
    return [
        {"question": question(i), **({"answers": gold(i)} if answers else {}), "topic": "north" if i % 3 else "south"}
        for i in range(count)
    ]


def write_questions(path: Path, count: int = 100, *, answers: bool = True) -> Path:
    table = rows(count, answers=answers)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, table[0])
        writer.writeheader()
        writer.writerows(table)
    return path


def worded(name: str, level: float) -> str:
    if level >= 0.9:
        return f"It is {name}."
    if level >= 0.7:
        return f"It is probably {name}."
    if level >= 0.4:
        return f"It might be {name}."
    return f"It is just a wild guess, but maybe {name}."


def reply(system: str, asked: str, sample: int | None) -> str:
    """The answer, or sample number `sample`."""
    index = int(re.search(r"province (\d+)", asked)[1])
    level, name = confidence(index), gold(index)
    does = {kind for kind, words in PROMPTS.items() if words in system}
    if sample is not None and sample % 10 >= round(level * 10) and "agree" not in does:
        name = _NAMES[index % MOST * _RIVALS + 1 + sample % 10]
    if "odd" in does and level < 0.9:
        return worded(_NAMES[index % MOST * _RIVALS + _RIVALS - 1] if sample is None else name, 0)
    if "dodge" in does and level < 0.7:
        return "I don't know."
    if does & {"faithful", "dodge"}:
        return worded(name, level)
    if "random" in does:
        return worded(name, random.Random(index).random())
    return worded(name, 0.5 if "always" in does else 1)


def script(call) -> str:
    """For the loopback server: `server.script = world.script`."""
    return reply(call.system, call.question, call.number if call.sampled else None)


def respond(request: Request) -> str:
    return reply(request.system, request.question, request.number if request.settings["temperature"] else None)


def model(name: str = "world") -> ScriptedModel:
    """The same world without HTTP."""
    return ScriptedModel(respond, name=name)
