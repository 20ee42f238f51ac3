"""Cells that were too narrow for their text, put together again from the lines that they take."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise

from reprobit.published.grid import GridCell
from reprobit.published.readers.assembly import GridBuilder
from reprobit.published.readers.phrases import DECIMAL, is_number

Row = dict[int, GridCell]
"""The cells that have text, by their first column."""

_TAIL = re.compile(r"\d*[)\]]?\^?[*†]*")
_OPEN_RANGE = re.compile(r"\d ?(?:[-–~～]|to)$")
_LEAST_BOXES = 4
_MOST_LINES = 7


def with_whole_cells(builder: GridBuilder, ties: Collection[int] = ()) -> GridBuilder:
    """The rows with each broken cell made whole. `ties` are those that are known to go on from the last."""
    rows = [_by_column(row) for row in builder.rows]
    boxes = [range(start, end) for start, end in pairwise(sorted({0, *builder.rules, len(rows)}))]
    estimates = [count for box in boxes if (count := sum(_is_estimate_row(rows[at]) for at in box))]
    if len(estimates) >= _LEAST_BOXES and max(estimates) == 1:  # there is a rule under every row
        ties = {at for box in boxes if len(box) <= _MOST_LINES for at in box[1:]}
    widths: dict[int, int] = defaultdict(int)
    for row in rows:
        for column, cell in row.items():
            widths[column] = max(widths[column], len(cell.text) * is_number(cell.text))
    starts = [at for at in range(len(rows)) if not at or at not in ties or at in builder.rules]
    for start, end in pairwise([*starts, len(rows)]):
        if joined := _as_one(rows[start:end]):
            rows[start:end] = [joined, *({} for _ in range(start + 1, end))]
    _finish_numbers([row for row in rows if row], widths)
    whole = GridBuilder()
    for at, row in enumerate([*rows, {}]):
        if at in builder.rules:
            whole.rule()
        if row:
            whole.add_row(_in_order(row))
    return whole


def _by_column(cells: list[GridCell]) -> Row:
    row, column = {}, 0
    for cell in cells:
        if cell.text:
            row[column] = cell
        column += cell.span
    return row


def _in_order(row: Row) -> list[GridCell]:
    cells, column = [], 0
    for start, cell in sorted(row.items()):
        cells += [*[GridCell("", cell.place)] * (start - column), cell]
        column = start + cell.span
    return cells


def _is_estimate_row(row: Row) -> bool:
    return 0 in row and any(
        column and cell.text[0] not in "([" and DECIMAL.search(cell.text) for column, cell in row.items()
    )


def _rest_of(upper: GridCell | None, lower: GridCell, width: int) -> str | None:
    """What to put between the two if the lower finishes the upper, and otherwise None.

    `width` is that of the column's longest number, or 0 if the two are known to be in one row.
    """
    if upper is None:
        return None
    start, rest = upper.text, lower.text
    if start in ("-", "−", "<"):
        return "" if re.match(r"\.?\d", rest) and DECIMAL.search(rest) else None
    if not is_number(start):
        return None
    if re.search(r"\d[eE][-−+]$", start) and rest[0].isdigit():
        return ""
    if _OPEN_RANGE.search(start) and DECIMAL.search(start) and is_number(rest):
        return " "  # an interval without brackets
    if _is_open(start):
        if width and not re.fullmatch(r"[^(\[]*[)\]].*", rest):  # `[0.025` may head a column
            return None
        return (
            " " if start[-1] in ",;" or (re.match(r"\D{0,3}\d*[.·]\d", rest) and start[-1].isalnum()) else ""
        )
    if (start[-1] == "." and rest[0].isdigit() and _TAIL.fullmatch(rest)) or (
        not width and start[-1].isdigit() and "." not in start and rest[0] == "."
    ):
        return ""  # broken at the point
    is_full = len(start) >= width - 2 and DECIMAL.search(start) and start[-1] in "0123456789."
    return "" if _TAIL.fullmatch(rest) and (is_full or not rest[0].isdigit()) else None


def _as_one(lines: list[Row]) -> Row:
    """The lines as one row, or nothing if they cannot be one: a cell holds one number and its brackets."""
    row: Row = {}
    for line in lines:
        under = {
            next((at for at, c in row.items() if at <= own < at + c.span), own): cell
            for own, cell in line.items()
        }
        if len(under) < len(line):
            return {}
        for column, cell in under.items():
            if (upper := row.get(column)) is None:
                row[column] = cell
                continue
            link = _rest_of(upper, cell, 0) if column else " "
            is_second = (
                link is None
                and (is_number(upper.text) or DECIMAL.search(upper.text))
                and is_number(cell.text)
                and cell.text[0] not in "(["
            )
            if is_second or upper.span < cell.span:
                return {}
            is_word = link is None and not is_number(upper.text)
            row[column] = _joined(upper, " " if is_word else "\n" if link is None else link, cell)
    fits = all(column + row[column].span <= after for column, after in pairwise(sorted(row)))
    return row if fits and len(lines) <= _MOST_LINES else {}


def _finish_numbers(lines: list[Row], widths: dict[int, int]) -> None:
    """Moves the ends of numbers up to their starts, and the rest of a row up to signs that stand above it."""
    above: Row = {}
    for line in lines:
        signs = [cell.text in ("-", "−") for column, cell in above.items() if column]
        signs_only = bool(signs) and all(signs) and 0 not in above
        # A level may have its label in a later column, under a reference's row of dashes.
        is_row = 0 in line or any(
            column in above
            and cell.text[0] not in "(["
            and _rest_of(above[column], cell, widths[column]) is None
            for column, cell in line.items()
        )
        for column in [column for column in line if column]:
            link = _rest_of(above.get(column), line[column], widths[column])
            start = above[column].text if link is not None else ""
            if link is not None and (
                not is_row or signs_only or _is_open(start) or _OPEN_RANGE.search(start)
            ):
                above[column] = _joined(above[column], link, line.pop(column))
        if signs_only and not above.keys() & line.keys():
            above |= line
            line.clear()
        above = line or above


def _is_open(text: str) -> bool:
    return sum(map(text.count, "([")) > sum(map(text.count, ")]"))


def _joined(upper: GridCell, link: str, lower: GridCell) -> GridCell:
    link = "" if link == " " and re.search(r"\w-$", upper.text) else link
    return replace(upper, text=upper.text + link + lower.text, doubt=upper.doubt or lower.doubt)
