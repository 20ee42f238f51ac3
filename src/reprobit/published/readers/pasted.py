"""Tables that were pasted with single spaces between their cells, set in columns by counting numbers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from statistics import mode

from reprobit.published.layout.headings import statistics_in
from reprobit.published.readers.assembly import GridBuilder, grid_cell
from reprobit.published.readers.phrases import DECIMAL
from reprobit.published.readers.surroundings import CAPTION, NOTE
from reprobit.published.readers.typed_lines import PlacedText
from reprobit.published.vocabulary import INTERVAL, statistic_named

_NUMBER = r"[<>]? ?[-−–]?[.,]?\d++(?:[.,·]\d++)*+(?:e[-+]\d+|%)?"
_RANGE = rf"(?=\S*\d[.,·]\d){_NUMBER}(?: to |, |; | [-–] |[-–]){_NUMBER}"
_WORD = r"(?i:\(?(?:yes|no|na|ref\.?|referen(?:ce|t))\)?|[-–—])"
_LAST_VALUE = re.compile(
    rf"(?<!\S)(?:[(\[](?:{_NUMBER}(?: to |[,;] ?| ?[-–] ?))?{_NUMBER}[)\]]|{_RANGE}|{_NUMBER}|{_WORD})"
    r"(?: ?[*∗†+]+)?$"
)
_MODEL = re.compile(r"(?<!\S)(?=\(\d\d?\)|[Mm]odel \w{1,3}\b|(?:Logit|Probit|OLS|LPM)\b)")
_COUNTS = re.compile(r"n|N|No\.|\(?%\)?")
_NO_ROW = re.compile(r"  |\t|\| | \||[=:] \S+$")
_LONGEST, _MOST_ABOVE, _MOST_TITLES = 200, 5, 2
_SHORT = "The row has empty cells, and single spaces do not show which."


def pasted_tables(rows: Sequence[PlacedText]) -> Iterator[tuple[int, int, GridBuilder]]:
    """Where each such table starts and ends among the lines, and its cells."""
    parts = [_parted(text.rstrip()) for text, _ in rows]
    at = floor = 0
    while at < len(rows):
        first, end, at = at, at + 1, at + 1
        if not _has_decimals(parts[first]):
            continue
        while at < len(rows) and parts[at] and at - end <= _MOST_TITLES:
            end, at = at + 1 if parts[at][1:] else end, at + 1
        full = list(filter(_has_decimals, parts[first:end]))
        counts = mode(map(_first_decimal, full)) - 1
        width = counts + max(len(own) - _first_decimal(own) for own in full)
        above = list(takewhile(lambda n: parts[n], range(first - 1, floor - 1, -1)[:_MOST_ABOVE]))[::-1]
        headings = {n: found for n in above if (found := _heading(rows[n][0], width))}
        has_errors = sum(not own[0] and own[1][0] in "([" for own in full) > 1
        if len(full) < 2 or not (headings or has_errors):
            continue
        start = min(headings, default=first)
        names = list(filter(None, headings[start][1:])) if headings else ["(1)"] * width
        builder = GridBuilder()
        for n in range(start, end):
            texts = headings.get(n) or _body_row(parts[n], counts, width, names)
            doubt = _SHORT * ("" in texts[1:2] or 1 < len(texts) != width + 1)
            builder.add_row(grid_cell(text, rows[n][1], 1, doubt) for text in texts)
        yield start, end, builder
        at = floor = end


def rejoined(rows: Sequence[PlacedText]) -> list[PlacedText]:
    """The lines, without the breaks that copying put after raised stars, and between rows."""
    whole: list[PlacedText] = []
    for text, place in rows:
        if whole[1:] and not whole[-1][0] and _parted(whole[-2][0]) and _has_decimals(_parted(text)):
            whole.pop()
        is_cut = whole and whole[-1][0].endswith(("*", "∗")) and _parted(whole[-1][0])[1:]
        if is_cut and _parted(text)[:1] == [""] and text.lstrip()[:1] not in "([":
            whole[-1] = f"{whole[-1][0]} {text}", whole[-1][1]
        else:
            whole.append((text, place))
    return whole


def _body_row(parts: list[str], counts: int, width: int, names: list[str]) -> list[str]:
    """The label, with all whole numbers but those in the columns of counts, and the cells.

    A short row goes to the right under the names of models, since the later ones add terms.
    """
    start = max(_first_decimal(parts) - counts, 1)
    label, values = " ".join(parts[:start]).strip(), parts[start:]
    if len(values) == len(names) and not any(value[0] in "([" for value in values):
        return [label, *_spread(values, width)]
    gap = (width - len(values)) * bool(values and _MODEL.match(names[0]))
    return [label, *[""] * (gap - gap % (width // len(names))), *values]


def _parted(text: str) -> list[str]:
    """The label, and each value that follows it. Empty for a line that is no such row."""
    if not 0 < len(text) < _LONGEST or _NO_ROW.search(text) or CAPTION.match(text) or NOTE.match(text):
        return []
    text = text.lstrip()
    values: list[str] = []
    while (found := _LAST_VALUE.search(text)) and (
        found.start() or text.startswith(("(", "[")) or DECIMAL.search(text)
    ):
        text, values = text[: found.start()].rstrip(), [found[0], *values]
    return [text, *values]


def _has_decimals(parts: list[str]) -> bool:
    return any(map(DECIMAL.search, parts[1:]))


def _first_decimal(parts: list[str]) -> int:
    """Where the first estimate is. A count's share in brackets is none."""
    found = (at for at, text in enumerate(parts) if at and DECIMAL.search(text) and text[0] not in "([")
    return next(found, 1)


def _spread(texts: list[str], width: int) -> list[str]:
    return [cell for text in texts for cell in (text, *[""] * (width // len(texts) - 1))]


def _heading(text: str, width: int) -> list[str]:
    """The corner and a text for each column, or nothing if the line names neither statistics nor models."""
    corner, *models = _MODEL.split(text)
    is_title = len(models) == 1 < width and len(text.split()) > 2
    if models and not (width % len(models) or is_title) and len(corner.split()) < 3:
        return [corner.strip(), *_spread([name.strip() for name in models], width)]
    return _statistics(tuple(text.split()), width)


@lru_cache(maxsize=1024)
def _statistics(words: tuple[str, ...], count: int) -> list[str]:
    """The corner and so many names of statistics, taken from the right, each as long as can be."""
    if not count:
        return [" ".join(words)]
    for size in range(min(len(words), 4), 0, -1):
        name = " ".join(words[-size:])
        is_name = bool(statistic_named(name) or _COUNTS.fullmatch(name))
        for span in (1, 2)[: min(count, 2 if statistics_in(name) == (INTERVAL,) else is_name)]:
            if before := _statistics(words[:-size], count - span):
                return [*before, *[name.replace("(%)", "%")] * span]
    return []
