"""R's ways to print vectors, tibbles and wide matrices, each turned into one row for each term."""

from __future__ import annotations

import re
from collections.abc import Iterator

from reprobit.published.readers.typed_lines import LONGEST_ROW, PlacedText

_TYPES = re.compile(r"(?: *<[a-z]{3,5}>)+ *")
_VALUES = re.compile(r"(?: *(?:-?\d[\d.]*+(?:e[-+]\d+)?|NA)(?: |$))++ *")
GLANCE = re.compile(r"(?<!\S)(?:null\.deviance|r\.squared|df\.residual|nobs|edf +logLik)(?!\S)")
_BEFORE_VECTOR = re.compile(r" *(?:Coefficients|Intercepts|Threshold coefficients):[^:]*")


def as_plain_tables(rows: list[PlacedText]) -> Iterator[PlacedText]:
    """The lines, with tibbles and vectors of coefficients as ordinary tables."""
    in_tibble = in_vector = False
    at, last = 0, ""
    while at < len(rows):
        text, place = rows[at]
        text = re.sub(r"^p = (0\.\d+):(?= )", r"at p\1 ", text)  # the rows of `dose.p` state no fact
        below, at = rows[at + 1][0] if at + 1 < len(rows) else "", at + 1
        if pairs := _model_summary(text, [line for line, _ in rows[at : at + 2]]):
            at += 1 + bool(_TYPES.fullmatch(below))
            yield from ((f"{name}: {value}", rows[at - 1][1]) for name, value in pairs)
            continue
        may_be_vector = in_vector or _BEFORE_VECTOR.fullmatch(last) or text.lstrip().startswith("(Intercept)")
        if may_be_vector and (pairs := _named_values(text, below)):
            yield from [("Estimate".rjust(80), place)] * (not in_vector)
            yield from ((f"{name:58}  {value:>20}", rows[at][1]) for name, value in pairs)
            in_vector, at = True, at + 1
            continue
        in_vector, is_types = False, bool(_TYPES.fullmatch(text))
        number = re.match(r" *\d+ ", text) if in_tibble else None
        in_tibble = is_types or bool(number)
        if number:
            yield " " * number.end() + re.sub(r"(?<=\de[-+]) (?=\d)", "0", text[number.end() :]), place
        elif not (is_types or "A tibble: " in text or (text.isspace() and len(text) == len(last) > 9)):
            yield text, place  # the last of those is a matrix's empty row
        last = text


def _model_summary(heading: str, below: list[str]) -> list[tuple[str, str]]:
    """The names and values of the one row that broom's `glance` prints. Empty for any other lines."""
    names = heading.split() if GLANCE.search(heading) else []
    values = next((line.split() for line in below if not _TYPES.fullmatch(line)), [])
    return list(zip(names, values[1:], strict=True)) if names and len(values) == len(names) + 1 else []


def _named_values(names: str, values: str) -> list[tuple[str, str]]:
    """Each name with the number that ends under its end. Empty if the lines are no vector."""
    if len(values) > LONGEST_ROW or not _VALUES.fullmatch(values) or _VALUES.fullmatch(names):
        return []
    numbers = list(re.finditer(r" *\S+", values))
    pairs = [(names[found.start() : found.end()], found[0].strip()) for found in numbers]
    is_flush = all(name[-1:].strip() for name, _ in pairs) and len(names.rstrip()) == numbers[-1].end()
    return [(name.strip(), value) for name, value in pairs] if is_flush else []


def unwrapped(rows: list[PlacedText]) -> list[PlacedText]:
    """R goes on below with the columns that do not fit its width. This puts them back beside the others."""
    done: list[PlacedText] = []
    at = head = 0
    while at < len(rows):
        if rows[at][0][:1].strip():
            done.append(rows[at])
            at += 1
            continue
        upper = [text for text, _ in done[head:]]
        lower = [text for text, _ in rows[at : at + len(upper)]]
        if width := _shared_labels(upper, lower):
            edge = max(map(len, upper))
            done[head:] = [
                ((text.ljust(edge) + more[width:]).rstrip(), place)
                for (text, place), more in zip(done[head:], lower, strict=True)
            ]
            at += len(upper)
        else:
            head = len(done)
            done.append(rows[at])
            at += 1
    return done


def _shared_labels(upper: list[str], lower: list[str]) -> int:
    """The width of the labels, if both blocks are a heading above the same ones. Otherwise 0."""
    if len(upper) != len(lower) or len(upper) < 3 or not upper[0].strip():
        return 0
    width = 0
    for column in range(max(map(len, upper)) if max(map(len, upper)) < LONGEST_ROW else 0):
        first, second = (
            "".join(text[column : column + 1] or " " for text in rows) for rows in (upper, lower)
        )
        if first != second:
            break
        width = width if first.strip() else column
    return width
