"""A line of words with known positions, as on a page or a screen, and the cells that it seems to hold."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from reprobit.published.grid import Place

DECIMAL = re.compile(r"\d?[.·]\d|\d,(?!\d{3}\b)\d|(?:\b0|(?<![\w,.)\]])),\d|\d[eE][-+−]\d")
_STARTS_NUMBER = re.compile(r"[(\[{]? ?(?:[tzpP] ?(?=[=<]))?[<>≤≥=]? ?(?:--|[-−–‐‑+\ufffd])? ?[.,]?\d")
_FILLER = re.compile(
    r"\(?(?:yes|no|y|n|x|na|n/a|nan|-?inf|ref\w*|base\b.*|omitted|empty|dropped|included|[-–—−.✓*†+]+)\.?\)?",
    re.I,
)
_ADDRESS = re.compile(r"\d\.\d+\.\d+\b(?!,)|\d\.\d+/\w*[^\d.]|\d\.$")
"""A section, a date or a DOI."""
_MARKS = re.compile(r"\^?[*†‡+]+|\^\w(?:,\w)*")
_CONNECTOR = re.compile(r"(?:[-−–=<>≤≥,;:±×(\[]|\bto)$")


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    left: float
    right: float
    walled: bool = False
    """Whether a vertical line parts it from the word before."""


@dataclass(frozen=True)
class Phrase:
    """Words that seem to be one cell."""

    words: tuple[Word, ...]
    loose: bool = False
    """Whether only a space parts it from the phrase before."""

    @property
    def left(self) -> float:
        return self.words[0].left

    @property
    def right(self) -> float:
        return self.words[-1].right

    @cached_property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @cached_property
    def is_value(self) -> bool:
        return is_number(self.text) or bool(_FILLER.fullmatch(self.text))


@dataclass(frozen=True)
class TextLine:
    """A line of words, or a horizontal rule."""

    words: tuple[Word, ...]
    place: Place
    space: float
    """The widest gap that is still a space between words."""
    gap: float = 0
    """How many empty lines would fit above it."""
    typed: bool = False
    """Whether all characters have one width, so that one space may be all that parts two columns."""
    strokes: tuple[tuple[float, float], ...] = ()
    """The ends of each piece of a rule."""
    tied: bool = False
    """Whether it is known to be part of the same row as the line above."""

    @cached_property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @cached_property
    def phrases(self) -> list[Phrase]:
        return list(_phrases(self))

    @cached_property
    def has_values(self) -> bool:
        """Whether it reads as a row of a table's body."""
        if not (rest := self.phrases[1:]):
            return any(phrase.is_value and DECIMAL.search(phrase.text) for phrase in self.phrases)
        rest = [phrase for phrase in rest if not phrase.text.endswith(":")]  # a second column of names
        values = sum(phrase.is_value for phrase in rest)
        has_number = any(is_number(phrase.text) for phrase in rest)
        return 2 * values + has_number > len(rest) and all(len(p.words) < 8 for p in rest)

    @cached_property
    def has_decimals(self) -> bool:
        cells = self.phrases[1:] or self.phrases
        return self.has_values and any(
            p.is_value and DECIMAL.search(p.text) and not _ADDRESS.search(p.text) for p in cells
        )


def is_number(text: str) -> bool:
    """Whether the text starts like a number, perhaps in brackets, and has no word in it."""
    return bool(_STARTS_NUMBER.match(text)) and not re.search(r"[^\W\d]{3}", text.partition("^")[0])


def _phrases(line: TextLine) -> Iterator[Phrase]:
    words, start, loose, depth = line.words, 0, False, 0
    for at, (last, word) in enumerate(pairwise(words), 1):
        depth = max(depth + sum(map(last.text.count, "([")) - sum(map(last.text.count, ")]")), 0)
        gap = (word.left - last.right) / line.space
        if word.walled:
            parted = True
        elif word.text in (".", "·") and gap <= 1 and is_number(last.text):
            parted = False
        elif _MARKS.fullmatch(word.text) and is_number(last.text):
            parted = gap > 2
        elif depth and (_CONNECTOR.search(last.text) or word.text in ")]"):
            parted = gap > 3
        else:
            parted = gap > 1 or (not depth and _starts_cell(line, start, at))
        if parted:
            yield Phrase(words[start:at], loose)
            start, loose, depth = at, gap <= 1 and not word.walled, 0
    if words:
        yield Phrase(words[start:], loose)


def _starts_cell(line: TextLine, start: int, at: int) -> bool:
    """Whether a number that follows after one space is a cell of its own."""
    last, ahead = line.words[at - 1].text, "".join(word.text for word in line.words[at : at + 2])
    text = ahead if line.words[at].text in ("<", ">", "[", "(") else line.words[at].text
    if not is_number(text) or _CONNECTOR.search(last) or f"{last} {text}" in ("lower .95", "upper .95"):
        return False
    if text[0] in "([":
        first = line.words[start].text
        return first[0] == text[0] and is_number(first.ljust(2, "0"))
    if is_number(last) and DECIMAL.search(last):
        return line.typed or bool(DECIMAL.search(text))
    if (
        (_MARKS.fullmatch(last) or last[-1] in ")]*" or last in ".·")
        and at > 1
        and is_number(line.words[at - 2].text)
    ):
        return bool(DECIMAL.search(text))
    wordy = any(re.search(r"[^\W\d]{3}", word.text) for word in line.words[at : at + 3])
    is_last = at + 1 == len(line.words) or not is_number(line.words[at + 1].text)
    if line.typed and is_last and at - start > 1 and line.words[0].left > 8:
        return False  # a heading such as `Rate above 0.1`
    is_crowded = line.typed or (
        start == 0 and 1 < len(line.words) - at < 4 and line.words[-1].text[-1] in ")]"
    )
    return is_crowded and bool(DECIMAL.search(text)) and at - start < 6 and not wordy
