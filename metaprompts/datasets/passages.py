"""An app's documents, cut into passages of the size that a retriever hands a model."""

import html
import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from metaprompts.errors import InputError
from metaprompts.files import read_text

log = logging.getLogger(__name__)

PASSAGE_CHARACTERS = 2000
_TEXT = (".md", ".mdx", ".markdown", ".txt", ".rst", ".adoc", ".html", ".htm")
_NOT_TEXT = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pptx", ".xlsx")


@dataclass(frozen=True, kw_only=True, slots=True)
class Passage:
    text: str
    source: str
    """The name of its file."""


def read_passages(paths: Iterable[str | Path]) -> list[Passage]:
    """From text, Markdown and HTML files, and from folders of them."""
    passages = []
    for path in (Path(path).expanduser() for path in paths):
        found = [Passage(text=text, source=file.name) for file in _files(path) for text in _cut(_text(file))]
        if not found:
            raise InputError(f"{path} holds no text. Give files ending in {', '.join(_TEXT)}, or a folder of them.")
        passages += found
    return passages


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    shown = (file for file in path.rglob("*") if not any(part[0] == "." for part in file.relative_to(path).parts))
    files = sorted(file for file in shown if file.is_file())
    if skipped := [file for file in files if file.suffix.lower() in _NOT_TEXT]:
        log.warning(f"Left out {skipped[0]} and any other PDF or Office file. Save them as text to use them.")
    return [file for file in files if file.suffix.lower() in _TEXT]


def _text(file: Path) -> str:
    if file.suffix.lower() in _NOT_TEXT:
        raise InputError(f"Cannot read text from {file}. Save it as plain text, Markdown or HTML.")
    text = read_text(file, "document").replace("\r\n", "\n")
    if file.suffix.lower() in (".html", ".htm"):
        text = re.sub(r"(?is)<(script|style|nav)\b.*?(?:</\1>|\Z)|<!--.*?(?:-->|\Z)", "", text)
        text = re.sub(r"(?i)</(?:p|div|h\d|li|tr|title)>|<br ?/?>", "\n\n", text)
        text = html.unescape(re.sub(r"<[^<>]*>", "", re.sub(r"(?i)</t[dh]>", " ", text)))
    return re.sub(r"\n\s*\n", "\n\n", text).strip()


def _cut(text: str) -> Iterator[str]:
    """At the last paragraph, line, sentence or word that fits. A short tail stays with the passage before it."""
    start = 0
    while len(text) - start > 1.25 * PASSAGE_CHARACTERS:
        least, most = start + PASSAGE_CHARACTERS // 2, start + PASSAGE_CHARACTERS
        breaks = (text.rfind(mark, least, most) + 1 for mark in ("\n\n", "\n", ". ", "。", " "))
        end = next(filter(None, breaks), most)
        yield text[start:end].strip()
        start = end
    if rest := text[start:].strip():
        yield rest
