"""CSV with any usual separator, and plain lists of one question a line."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

from metaprompts.datasets.limits import MAX_COLUMNS, MAX_ROW_CHARACTERS, check_length
from metaprompts.datasets.rows import Row
from metaprompts.datasets.tables import HEAD, Line, filled, find_header, is_question, option_letters, table_rows
from metaprompts.errors import InputError

log = logging.getLogger(__name__)

_LINE = re.compile(r"([^\r\n]*+)(?:\r\n|\r|\n|\Z)")
_BLANK = re.compile(r"\s*[\r\n]")
_BULLET = re.compile(r"(?:[-*•]|\d{1,6}[.)])\s+")
_NO_SEPARATOR = "\n"


def delimited_rows(text: str, file: str, suffix: str, wanted: Sequence[str]) -> Iterator[Row]:
    tabular = suffix in (".csv", ".tsv")
    if declared := re.match(r'"?sep=(.)"?(?=[\r\n])', text, re.IGNORECASE):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _separator(text, file, tabular, wanted)
    if separator == _NO_SEPARATOR:
        return table_rows(_listed(text, file, suffix, tabular), file, wanted)
    return table_rows(_split(text, separator, file), file, wanted)


def _separator(text: str, file: str, tabular: bool, wanted: Sequence[str]) -> str:
    """The one under which the header names most columns; failing that, the one that gives an even grid."""
    scores = {}
    for separator in (_NO_SEPARATOR, "\t", ",", ";", "|"):
        head: list[Line] = []
        with suppress(InputError):
            head.extend(islice((line for line in _split(text, separator, file) if any(line[1])), HEAD))
        if not head:
            continue
        header = find_header(head, wanted)
        width, count = Counter(len(cells) for _, cells in head).most_common(1)[0]
        if header and (len(head[header[0]][1]) > 1 or separator == _NO_SEPARATOR):
            # "question," also reads as one name, but the split reading is the right one.
            scores[separator] = (3, header[1] + 0.5 * (separator != _NO_SEPARATOR))
        elif width > 1 and count > len(head) / 2 and not header and _is_grid(head, text, separator, tabular):
            scores[separator] = (2, count / len(head))
    return max(scores, key=scores.__getitem__, default=_NO_SEPARATOR)


def _is_grid(head: Sequence[Line], text: str, separator: str, tabular: bool) -> bool:
    """Tell cells without a known header from sentences that happen to hold the separator."""
    if separator == "\t" or option_letters([cells for _, cells in head]):
        return True
    if sum(any(map(is_question, cells[:-1])) for _, cells in head) > len(head) / 2:
        return True
    start = text[:10_000]
    in_prose = len(re.findall(rf"{re.escape(separator)} |(?<=\d),(?=\d{{3}}\b)", start))
    return (tabular or '","' in start) and in_prose < start.count(separator) and filled(head[-1][1]) > 0


def _split(text: str, separator: str, file: str) -> Iterator[Line]:
    """Cells by RFC 4180, and as people type them.

    The csv module would drop the quotes of `"Emma" is by whom?`, let one stray quote swallow the rows after it, and
    need its process-wide limit on a cell's length changed.
    """
    mark = re.escape(separator)
    cell = re.compile(
        rf'(?: *+"((?:[^"]++|"")*+)" *+| *+"((?:[^"\\]++|\\.)*+)" *+|([^{mark}\r\n]*+))(\r\n|\r|\n|\Z|{mark})'
    )
    position, number = 0, 1
    while position < len(text):
        if blank := _BLANK.match(text, position):
            number += _line_ends(blank[0])
            position = blank.end()
        line = _LINE.match(text, position)
        assert line is not None
        start, first = position, number
        if line.end() - start > MAX_ROW_CHARACTERS:
            check_length(line.end() - start, f"{file}, line {first}")
        if '"' not in line[1]:
            cells, position = line[1].split(separator, MAX_COLUMNS), line.end()
            number += 1
        else:
            cells = []
            while len(cells) <= MAX_COLUMNS and (match := cell.match(text, position)):
                doubled, escaped, bare, end = match.groups()
                if bare is None:
                    cells.append(escaped.replace('\\"', '"') if doubled is None else doubled.replace('""', '"'))
                elif separator not in "\t\n" and bare.lstrip().startswith('"') and bare.count('"') % 2:
                    raise InputError(
                        f"{file}, line {first} opens a double quote that is not closed at the end of its cell. "
                        'Close it, and write any quote inside the cell twice ("").'
                    )
                else:
                    cells.append(bare)
                position = match.end()
                if end != separator or separator == _NO_SEPARATOR:
                    break
            check_length(position - start, f"{file}, line {first}")
            number += _line_ends(text[start:position])
        yield first, [value.strip() for value in cells]


def _line_ends(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")


def _listed(text: str, file: str, suffix: str, tabular: bool) -> Iterator[Line]:
    """One question a line, without the list's title and numbering."""
    lines = (line for line in (_split(text, _NO_SEPARATOR, file) if tabular else _lines(text, file)) if line[1][0])
    if suffix == ".md":
        lines = (line for line in lines if not line[1][0].startswith("#"))
    head = list(islice(lines, HEAD))
    if len(head) > 2 and not find_header(head, ()):
        (first, (title,)), *rest = head
        set_apart = rest[0][0] > first + 1 and rest[1][0] == rest[0][0] + 1
        if set_apart and not is_question(title) and all(is_question(cells[0]) for _, cells in rest):
            log.warning(f"{file}, line {first} looks like a title and is left out.")
            head = rest
    bulleted = len(head) > 1 and all(_BULLET.match(cells[0]) for _, cells in head[1:])
    for number, (line,) in chain(head, lines):
        bullet = _BULLET.match(line) if bulleted else None
        yield number, [line[bullet.end() :] if bullet else line]


def _lines(text: str, file: str) -> Iterator[Line]:
    number, position = 1, 0
    for line in re.finditer(r"\S[^\r\n]*+", text):
        number += _line_ends(text[position : line.start()])
        position = line.end()
        check_length(position - line.start(), f"{file}, line {number}")
        yield number, [line[0].strip()]
