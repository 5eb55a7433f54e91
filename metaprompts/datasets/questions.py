"""From rows to questions."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from string import ascii_uppercase
from typing import Any

from metaprompts.datasets import cells, chats, choices
from metaprompts.datasets.columns import Plan, find, fold, plan
from metaprompts.datasets.layouts import ordinary_rows
from metaprompts.datasets.rows import Row
from metaprompts.errors import InputError, did_you_mean
from metaprompts.records import Question

log = logging.getLogger(__name__)

_TOTAL = re.compile(r"(?:grand |sub)?totals?:?", re.IGNORECASE)
_MAX_PLANS = 1000


def to_questions(rows: Iterable[Row | Question], mapping: Mapping[str, str]) -> Iterator[Question]:
    """Rows that are no questions, such as a total or a numbered blank, are left out with a warning."""
    plans: dict[tuple[str, ...], Plan] = {}
    passed_over: set[str] = set()
    warned: set[str] = set()

    def warn(row: Row, what: str) -> None:
        if what not in warned:
            warned.add(what)
            log.warning(f"{row.place} {what}.")

    for given in rows:
        if isinstance(given, Question):
            yield given
            continue
        for row in [given] if "question" in mapping and find(mapping["question"], [*given]) else ordinary_rows(given):
            if (roles := plans.get(columns := tuple(row))) is None:
                roles = plan(columns, mapping, passed_over)
                if not plans:
                    _check_columns(row, roles, mapping)
                if len(plans) < _MAX_PLANS:
                    plans[columns] = roles
                    # A record that lacks its `question` must not be asked its `prompt` instead.
                    passed_over.update(roles.others)
                    passed_over.difference_update(("question", "answers", "response", "samples"))
            question = _question(row, roles)
            if _TOTAL.fullmatch(question.question):
                warn(row, "is a total and is left out")
            elif question.question:
                if "messages" in roles.single and chats.has_media(row[roles.single["messages"]]):
                    warn(row, "holds an image, a sound or a file. Only the text of chats is read")
                yield question
            elif question.response or question.samples or question.answers or question.history or question.choices:
                raise InputError(f"{row.place} has no question. Fill it in or remove the row.")
            else:
                warn(row, "has no question and is left out, as is any other such row")


def _check_columns(row: Row, roles: Plan, mapping: Mapping[str, str]) -> None:
    listed = ", ".join(repr(column[:40]) for column in list(row)[:20]) or "none"
    for role, name in mapping.items():
        if name and role not in roles.single:
            raise InputError(f"{row.place} has no column {name!r}.{did_you_mean(name, row)} Its columns: {listed}.")
    if not roles.single.keys() & {"question", "messages"}:
        likely = max(row, key=lambda column: cells.text(row[column]).count("?"), default="NAME")
        raise InputError(
            f"{row.place} has no `question` column. Its columns: {listed}. Rename one, or map it: "
            f'--column "question={likely[:40]}", or columns={{"question": "{likely[:40]}"}} in Python.'
        )


def _question(row: Row, roles: Plan) -> Question:
    cell = {role: row[column] for role, column in roles.single.items()}
    series = {
        role: {label: row[column] for label, column in group.items() if not cells.is_blank(row[column])}
        for role, group in roles.series.items()
    }
    asked = cell.get("question")
    # OpenAI's evals and Inspect put a whole chat in `input`.
    if isinstance(parsed := cells.structure(asked), list) and parsed and chats.is_message(parsed[0]):
        asked, cell["messages"] = None, parsed
    wording = chats.content(asked).strip()

    answers = _answers(cell.get("answers")) + list(series.get("answers", {}).values())
    options: list[str] = []
    if series.get("distractors") and answers:
        answers = [cell["answers"]] if isinstance(cell.get("answers"), str) else answers
        texts = [cells.text(option).strip() for option in (answers[0], *series["distractors"].values())]
        options = choices.shuffled(wording, texts)
    elif len(labelled := _options(cell, series)) > 1:
        indexed = isinstance(cell.get("answers"), int) or "subject" in row
        indexed = indexed and all(isinstance(option, str) for option in cells.items(cell.get("choices")))
        answers, options = choices.right_options(answers, labelled, row.place, indexed=indexed), [*labelled.values()]
    if len(options) > len(ascii_uppercase):
        raise InputError(f"{row.place} has {len(options)} options. Give at most {len(ascii_uppercase)}.")

    samples = (*cells.items(cell.get("samples")), *series.get("samples", {}).values())
    question = Question(
        question=wording,
        answers=tuple(dict.fromkeys(filter(None, (cells.text(answer).strip() for answer in answers)))),
        choices=tuple(options),
        context=_context(cell.get("context")) or None,
        answerable=_flag(row, cell, "answerable") is not False and _flag(row, cell, "unanswerable") is not True,
        response=chats.content(cell["response"]) if "response" in cell else None,
        samples=tuple(map(chats.content, samples)),
        metadata=_metadata(row, roles.others),
    )
    return _with_chat(question, cell, row, roles) if cell.keys() & {"messages", "history", "system"} else question


def _options(cell: Mapping[str, Any], series: Mapping[str, Mapping[str, Any]]) -> dict[str, str]:
    given = series.get("choices") or cell.get("choices")
    listed = cells.structure(given)
    # The `choices` of a logged chat completion are replies.
    if given is None or (isinstance(listed, list) and any(isinstance(x, Mapping) and "message" in x for x in listed)):
        return {}
    return choices.options(given)


def _answers(value: Any) -> list[Any]:
    parsed = cells.structure(value)
    if isinstance(parsed, Mapping):
        # TriviaQA has a value with aliases, and SQuAD a list of texts.
        named = {str(key).lower(): item for key, item in parsed.items()}
        if named.keys() & {"value", "aliases", "text"}:
            found = [named.get("value"), *cells.items(named.get("aliases")), *cells.items(named.get("text"))]
            return [answer for answer in found if answer not in (None, "<unk>")]
    if isinstance(value, str) and "\n#### " in value:
        return [value.rpartition("\n#### ")[2]]  # GSM8K's worked solution ends with the answer.
    if isinstance(value, bool):
        return [value, "yes" if value else "no"]
    return [item.get("text", item) if isinstance(item, Mapping) else item for item in cells.items(value)]


def _context(value: Any) -> str:
    parsed = cells.structure(value)
    # Any other structure is data that the model is meant to read as it stands.
    passages = isinstance(parsed, list) and all(isinstance(item, str | Mapping) for item in parsed)
    return (chats.content(parsed, "\n\n") if passages else cells.text(value)).strip()


def _flag(row: Row, cell: Mapping[str, Any], role: str) -> bool | None:
    if cells.is_blank(value := cell.get(role)):
        return None
    if (flag := cells.yes_or_no(value)) is None:
        raise InputError(f"{row.place}: `{role}` is {cells.text(value)[:40]!r}. Write true or false.")
    return flag


def _metadata(row: Row, columns: tuple[str, ...]) -> dict[str, str]:
    metadata = {}
    for column in columns:
        # SimpleQA keeps its topic in such a column, and so do our own exports.
        if fold(column) in ("metadata", "meta") and isinstance(nested := cells.structure(row[column]), Mapping):
            metadata.update({cells.text(key): cells.text(value) for key, value in nested.items()})
        else:
            metadata[column if column.isascii() else cells.text(column)] = cells.text(row[column]).strip()
    return metadata


def _with_chat(question: Question, cell: Mapping[str, Any], row: Row, roles: Plan) -> Question:
    history = []
    for role in ("history", "messages"):
        value = cell.get(role)
        if isinstance(cells.structure(value), list):
            history += chats.messages(value, row.place)
        elif not cells.is_blank(value) and (question.question or role == "history"):
            question = replace(question, metadata={**question.metadata, roles.single[role]: cells.text(value)})
        elif isinstance(value, str) and value.lstrip().startswith(("[", "{")):
            raise InputError(f"{row.place}: the chat is not a valid list of messages. Write it as a JSON list.")
        elif not cells.is_blank(value):
            question = replace(question, question=chats.content(value).strip())
    asked = question.question if fold(roles.single.get("question", "")) == "question" or not history else ""
    last = next((turn["content"].strip() for turn in reversed(history) if turn["role"] == "user"), None)
    if history and isinstance(cells.structure(cell.get("messages")), list) and asked in ("", last):
        chat = chats.split(history, row.place)
        history = list(chat.history)
        question = replace(
            question,
            question=chat.question,
            context="\n\n".join(filter(None, (question.context, chat.context))) or None,
            response=question.response if question.response or chat.response is None else chat.response,
        )
    system = chats.content(cell.get("system"))
    if system.strip() and not any(turn["role"] in ("system", "developer") for turn in history):
        history.insert(0, {"role": "system", "content": system})
    return replace(question, history=tuple(history))
