"""What one grid cell holds: numbers with their brackets and stars, a mark of absence, or words."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from reprobit.published.printed import parse_printed, plain, split_marks
from reprobit.published.vocabulary import INTERVAL, Statistic, statistic_named

_LONGEST = 120
_FOOTNOTE = re.compile(r"(?:\^|(?<=[\d)\]*]))[‡§¶]+|\^\(?[a-z](?:,\s?[a-z])*\)?(?![a-z])|[ᵃᵇᶜᵈᵉᶠᵍʰ]")
_BASE = re.compile(
    r"(?:[01](?:[.,]0*)?\s*)?[(\[]?(?:(?:ref|base)\w*\.?(?: \w+)?|omitted|empty|dropped|aliased)[)\]]?"
    r"|(?:[01](?:[.,]0*)?\s*)?(?:[(\[]\.(?:, ?\.)?[)\]]|\[0,0\]|\[1,1\])",
    re.I,
)
_ABSENT = re.compile(r"[-.,;…\s()\[\]]*|[(\[]?(?:n/?a|nan|n\.?s)\.?[)\]]?", re.I)
_HALF_INTERVAL = re.compile(r"[(\[]([-−]?[\d.]+)\s*[,;–]?|([-−]?[\d.]+)[)\]]")
"""One limit of an interval that is set in two columns."""
_INFINITE = re.compile(r"[-+]?\s*(?:∞|inf(?:inity|ty)?)", re.I)
_PIECE = re.compile(r"([(\[{])([^()\[\]{}]*)[)\]}]((?:\s*\^?[*∗⁎•⋆†+.·]+(?![\d.]))?)|([^()\[\]{}]+)")
_NAMED = re.compile(r"((?:\d\d\s?%\s*)?[^\W\d][\w .^-]*?)\s*(?:[=:,]|(?=[<>≤≥])|\s(?=[-−\d.]))\s*(.+)", re.S)
_LIMIT_SEPARATORS = (
    r"\s*(?:;|(?<![a-z])to(?![a-z])|\.\.|[~～])\s*",
    r",\s+",
    r"(?<=\d)\s*[-–—−‐‑]\s*",
    r",",
    r"\s+",
)
_SPACED_DIGITS = re.compile(r"\d\s+(?!\d{3}(?!\d))[\d.]|[.,]\d+[,;]?\s+\d")
_GROUPED_DECIMALS = re.compile(r"(?<=\d[.,])(?:\d{3} )+\d{1,3}(?![\d.,])")
"""As siunitx sets them: `0.123 45`."""


@dataclass(frozen=True)
class Part:
    """One number, or the two limits of an interval."""

    texts: tuple[str, ...]
    """A single number keeps its brackets."""
    bracket: str = ""
    """The opening one, or the slash in `0.45/0.003`."""
    marks: str = ""
    named: Statistic | None = None
    """What the cell itself calls it, as in `p = 0.03`."""

    @property
    def is_interval(self) -> bool:
        """Whether there are two limits."""
        return len(self.texts) == 2


@dataclass(frozen=True)
class Content:
    kind: Literal["empty", "absent", "base", "marks", "numbers", "words"]
    parts: tuple[Part, ...] = ()


def without_footnotes(text: str) -> str:
    """The text without the raised letters that point to notes."""
    return _FOOTNOTE.sub("", text).strip()


@lru_cache(maxsize=4096)
def entry_of(text: str) -> Content:
    """The cell's content. A fraction or a mistyped number counts as a number, so as not to be passed over."""
    text = re.sub(r"(?<=[\d)\]])\s*\^?n\.?s\.?(?!\w)", "", without_footnotes(text))
    text = re.sub(r"^(\*+) ?([-−]?\d*\.\d+)$", r"\2\1", text)
    text = re.sub(r"((?:^|\()[-−]?0) (?=\.\d)", r"\1", text)  # a slip, and no two limits
    if half := _HALF_INTERVAL.fullmatch(text):
        limit = statistic_named("ci_low" if half[1] else "ci_high")
        return Content("numbers", (Part((half[1] or half[2],), named=limit),))
    bare = plain(text)
    if not bare:
        return Content("empty")
    if len(bare) > _LONGEST or re.fullmatch(r"(?:low|upp)er 0?\.9\d", bare):
        return Content("words")
    if _BASE.fullmatch(bare):
        return Content("base")
    if re.fullmatch(r"\^?(\*[\s*]*|[†+])", bare):
        return Content("marks", (Part((), marks="".join(bare.lstrip("^").split())),))
    if _ABSENT.fullmatch(bare):
        return Content("absent")
    if parts := _parts(text):
        return Content("numbers", tuple(parts))
    if re.search(r"\w[.,]\d|\d[.,]\w|^\d+ ?/ ?\d", bare) and not re.search(r"[^\W\d]{3}|p\s*<", bare):
        return Content("numbers", (Part((text,)),))
    return Content("words")


def is_infinite(text: str) -> bool:
    """Whether the text is a sign or a word for infinity."""
    return bool(_INFINITE.fullmatch(plain(text).strip("()[]")))


def _is_number(text: str) -> bool:
    number = split_marks(text)[0]
    is_two = _SPACED_DIGITS.search(_GROUPED_DECIMALS.sub("0", number))
    return is_infinite(number) or (not is_two and parse_printed(number) is not None)


def _parts(text: str) -> list[Part]:
    """Empty unless all of the text is understood."""
    if _is_number(text) and not re.search(r"[*†][)\]]", text):
        number, marks = split_marks(text)
        return [Part((number,), number[0] if number[0] in "([" else "", marks)]
    parts: list[Part] = []
    pieces = list(_PIECE.finditer(text))
    if sum(len(piece[0]) for piece in pieces) < len(text):
        return []
    for piece in pieces:
        bracket, inside, marks, bare = piece.groups("")
        content = (inside or bare).strip(" ,;\n")
        if parts and plain(content).casefold() in ("lr", "lrt"):
            parts[-1] = replace(parts[-1], named=statistic_named("lr p"))
        elif not _ABSENT.fullmatch(plain(content)):
            if not (found := _numbers(content)):
                return []
            if bracket and len(found) == 1 and not found[0].is_interval and bracket != "{":
                found = [
                    replace(found[0], texts=(f"{bracket}{found[0].texts[0]}{piece[0][len(inside) + 1]}",))
                ]
            found[-1] = replace(found[-1], marks=found[-1].marks or plain(marks).strip("^ "))
            parts += [replace(part, bracket=bracket or part.bracket) for part in found]
    return parts


def _numbers(text: str, depth: int = 0) -> list[Part]:
    """The parts of a text without brackets."""
    text = text.strip()
    if (prefix := _NAMED.fullmatch(text)) and (named := _called(prefix[1])):
        rest = _numbers(prefix[2], depth + 1) if depth < 8 else []
        return [replace(rest[0], named=named), *rest[1:]] if rest else []
    if "\n" not in text and _is_number(text):
        number, marks = split_marks(text)
        return [Part((number,), marks=marks)]
    text = re.sub(r"^([-−–][\d.]+) +(?=[-−–][\d.]+$)", r"\1; ", text)  # the second dash is a sign too
    for separator in _LIMIT_SEPARATORS if "\n" not in text or re.search(r"[,;–]\n", text) else ():
        limits = re.split(separator, text, maxsplit=1)
        if len(limits) == 2 and all(map(_is_number, limits)):
            high, marks = split_marks(limits[1])
            return [Part((limits[0], high), marks=marks)]
    if len(halves := text.split("/")) == 2 and all(
        "." in half and _is_number(half.strip()) for half in halves
    ):
        return [*_numbers(halves[0]), replace(_numbers(halves[1])[0], bracket="/")]
    if depth < 8 and (joint := re.search(r"\n|±|[,;]\s|[,;](?=[^\W\d]|\d\d\s?%)", text)):
        before, after = _numbers(text[: joint.start()], depth + 1), _numbers(text[joint.end() :], depth + 1)
        return before + after if before and after else []
    return []


def _called(name: str) -> Statistic | None:
    return INTERVAL if re.fullmatch(r"(\d\d\s?%\s*)?CI", name) else statistic_named(name)
