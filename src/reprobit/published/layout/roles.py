"""From the numbers that one model prints in one row to cells, each with the statistic that it stands for."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from reprobit.published.layout.column_groups import Group
from reprobit.published.layout.columns import HeadedColumn
from reprobit.published.layout.entries import Part, is_infinite
from reprobit.published.layout.lines import Spot
from reprobit.published.layout.term_lines import LabelledRow
from reprobit.published.printed import Printed, parse_printed, printed_stars
from reprobit.published.printed_table import UNREADABLE, Cell
from reprobit.published.vocabulary import (
    INTERVAL,
    TESTS,
    Statistic,
    statistic_in,
    statistic_of,
    unknown_statistic,
)

ASIDES = ("se", "z", "abs_z", "p", "chi2")
"""What a number in brackets may be, the likeliest first."""
_IN_PERCENT = re.compile(r"(?<!\d)[(\[, ](?:in )?(?:%|p\.?p\.?|percentage points|ppts?\.?)(?:[)\]]|$)", re.I)
_TIMES_100 = re.compile(r"(?:[×*]|\bx) ?100\b(?!,\d)|\b100 ?(?:[×*]|x\b)")
_OF_RATIOS = re.compile(r"OR\b|(?i:odds|exp)")


class PlacedPart(NamedTuple):
    part: Part
    spot: Spot
    column: HeadedColumn
    named: Statistic | None
    """By the cell itself, the label of its line or the heading of its column."""


@dataclass(frozen=True)
class Conventions:
    """What a table's notes, or the study, say about numbers that have no heading of their own."""

    families: tuple[str, ...]
    """What the main numbers may be, the likeliest first."""
    brackets: Mapping[str, Statistic]
    decimal: str = "."
    tests_coefficients: bool = False
    """Whether the z and p beside a marginal effect are its coefficient's, as with Stata's `dprobit`."""
    in_hundredths: tuple[str, ...] = ()
    """The families that are printed multiplied by 100."""
    headed: tuple[str, ...] = ()
    """The families that have columns of their own."""


def items_in(row: LabelledRow, group: Group) -> list[PlacedPart]:
    """The model's numbers in the row, column by column."""
    items, is_wide = [], sum(bool(column.statistics) for column in group.columns) > 1
    for column in group.columns:
        names = list(column.statistics)
        for line, by_label in row.lines:
            spot, labelled = line.spots[column.at], list(by_label)
            if spot.text == "." and line.spots[column.at - 1].has_numbers and _holds_marks(column, group):
                items.append(PlacedPart(Part((), marks="."), spot, column, None))
            for part in spot.entry.parts:
                if not part.texts and items and items[-1].column is column and items[-1].part.marks:
                    part = replace(
                        items[-1].part, marks=items[-1].part.marks + part.marks
                    )  # stars that wrapped
                    items[-1] = items[-1]._replace(part=part)
                    continue
                fitting = [n for n in labelled or names if (n is INTERVAL) == part.is_interval]
                named = fitting[0] if fitting and part.texts else None
                for waiting in (labelled, names):
                    waiting[:] = [name for name in waiting if name != named or name.family == "unknown"]
                if column.statistics and not column.statistics[0].about and column.statistics[0] != INTERVAL:
                    named = column.statistics[0]
                if not named and len(part.texts) == 1 and not part.bracket and column.statistics and is_wide:
                    named = unknown_statistic(f"second number under {column.statistics[0].heading}")
                is_as_headed = not part.named or (
                    named and named.role == part.named.role and part.named.family == "coefficient"
                )
                items.append(PlacedPart(part, spot, column, named if is_as_headed else part.named))
    return items


def _holds_marks(column: HeadedColumn, group: Group) -> bool:
    return column.role == "stars" or (not column.statistics and column is not group.columns[0])


def number_cell(template: Cell, statistic: Statistic, text: str, spot: Spot, decimal: str) -> Cell:
    """A cell for one number. If the number cannot be used, the cell says why."""
    printed, reason = parse_printed(text, decimal, statistic.kind), spot.cell.doubt
    if printed is None:
        reason = "An infinite value has no digits to check." if is_infinite(text) else UNREADABLE
    elif statistic.name == "estimate" and text.startswith("(") and printed.number > 0:
        reason = "An estimate in parentheses may be a negative one, as accountants write it."
    return replace(
        template,
        statistic=statistic,
        printed=printed or Printed(text, math.nan, 0),
        place=spot.cell.place,
        slot=spot.slot,
        reason=template.reason or (reason if statistic.family != "unknown" else ""),
    )


def term_cells(template: Cell, items: Sequence[PlacedPart], conventions: Conventions) -> Iterator[Cell]:
    """The cells of a term. A number with no name takes its family from the estimate before it."""
    families, used = conventions.families, set[str]()
    host = "coefficient"
    scaled = set(conventions.in_hundredths)
    for part, spot, column, named in items:
        scaled |= {"ame", "mem"} if _IN_PERCENT.search(column.text) else set()
        scaled |= {"coefficient", "ame", "mem"} if _TIMES_100.search(column.text) else set()
        others: tuple[str, ...] = ()
        if not named and len(part.texts) == 1:
            named, others = _unnamed(part, used, conventions.brackets)
        if named and not named.about and named is not INTERVAL:
            text = part.texts[0] if len(part.texts) == 1 else spot.text
            yield number_cell(template, named, text, spot, conventions.decimal)
            continue
        own = families
        if named and named.about and named.family != "coefficient":
            effects = families if families[0] in ("ame", "mem") else ("ame", "mem")
            own = effects if named.is_vague else (named.family,)
        elif named and named.role == "estimate" and (used or own[0] in conventions.headed):
            own = ("coefficient",)
        if named and named.role == "estimate" and not part.bracket:
            used.clear()  # each estimate may have an error of its own
        if (named and named.role not in TESTS) or (named and named.family == "lr"):
            families = own
        if named and named.role in TESTS and conventions.tests_coefficients:
            own = ("coefficient",)
        open_cell = replace(template, other_families=own[1:], other_roles=others)
        roles = ("ci_low", "ci_high") if part.is_interval else (named.role,) if named and part.texts else ()
        for role, text in zip(roles, part.texts, strict=True):
            statistic = statistic_in(own[0], "ci_low" if role == "interval" else role)
            host = statistic.family
            used.add(role)
            cell = number_cell(open_cell, statistic, text, spot, conventions.decimal)
            yield _in_hundredths(cell) if own[0] in scaled and role not in TESTS else cell
        if part.marks:
            stars = number_cell(
                replace(open_cell, other_roles=()), statistic_of(host, "stars"), "0", spot, "."
            )
            yield replace(stars, printed=printed_stars(part.marks))


def with_own_limits(cells: list[Cell], items: Sequence[PlacedPart]) -> list[Cell]:
    """After both a coefficient and its odds ratio, limits belong to the one that they are centred on.

    The row's only error is the coefficient's.
    """
    numbers = {cell.statistic.name: cell.printed.number for cell in cells}
    errors = " ".join(i.column.text for i in items if i.named and i.named.role == "se")
    if "estimate" in numbers and "se" not in numbers and errors and not _OF_RATIOS.search(errors):
        cells = [c.read_as("coefficient") if c.statistic.name == "odds_ratio_se" else c for c in cells]
    if "odds_ratio" in numbers and "estimate" not in numbers:  # limits may stand before their ratio
        return [c.read_as("odds_ratio") if c.statistic.name.startswith("ci_") else c for c in cells]
    named = any(
        _OF_RATIOS.search(i.column.text) for i in items if i.named and i.named.role in ("ci_low", "interval")
    )
    if (
        named
        or "ci_low" in numbers
        or not numbers.keys() >= {"estimate", "odds_ratio", "or_ci_low", "or_ci_high"}
    ):
        return cells
    if numbers["or_ci_low"] + numbers["or_ci_high"] >= numbers["estimate"] + numbers["odds_ratio"]:
        return cells
    return [c.read_as("coefficient") if c.statistic.name.startswith("or_ci") else c for c in cells]


def _in_hundredths(cell: Cell) -> Cell:
    printed = cell.printed
    if "%" in printed.text:
        return cell
    return replace(cell, printed=replace(printed, number=printed.number / 100, decimals=printed.decimals + 2))


def _unnamed(
    part: Part, used: set[str], brackets: Mapping[str, Statistic]
) -> tuple[Statistic, tuple[str, ...]]:
    """What a number with no heading is, and what else it may be."""
    if not used and not (part.bracket and part.bracket in brackets):
        return statistic_of("coefficient", "estimate"), ()
    if part.bracket == "/":  # it may as well be another sample's estimate
        return brackets.get("/") or unknown_statistic("number after a slash"), ()
    declared = brackets.get(part.bracket) or (brackets.get("") if used <= {"estimate"} else None)
    if declared and declared is not INTERVAL and (declared.role not in used or declared.role == "estimate"):
        return declared, ()
    if declared and declared is not INTERVAL and part.bracket != "(" and declared == brackets.get("("):
        return unknown_statistic(f"another kind of {declared.heading.lower()}"), ()
    guess = next((role for role in ("se", "z") if role not in used), "p")
    return statistic_of("coefficient", guess), tuple(role for role in ASIDES if role != guess)


def with_one_role(cells: list[Cell]) -> list[Cell]:
    """The cells, with a first guess at the unnamed numbers from all of them together.

    If all errors are negative, a spreadsheet took their parentheses for a sign. If some are, they are z
    values. If all z values lie between 0 and 1, they are p values.
    """
    if all(0 <= c.printed.number <= 1 for c in cells if c.statistic.role == "z" and c.other_roles):
        cells = _guessed(cells, "z", "p")
    errors = [c for c in cells if c.statistic.role == "se" and c.printed.number]
    negative = [c for c in errors if c.printed.number < 0]
    if len(negative) == len(errors) and all(c.printed.text.startswith("-") for c in errors):
        return [_bracketed(c) if c.statistic.role == "se" and c.printed.number < 0 else c for c in cells]
    return cells if 5 * len(negative) < len(errors) else _guessed(cells, "se", "z")


def _guessed(cells: list[Cell], old: str, new: str) -> list[Cell]:
    others = tuple(role for role in ASIDES if role != new)
    return [
        replace(c.read_as(role=new), other_roles=others) if c.statistic.role == old and c.other_roles else c
        for c in cells
    ]


def _bracketed(cell: Cell) -> Cell:
    printed = cell.printed
    return replace(cell, printed=replace(printed, text=f"({printed.text[1:]})", number=-printed.number))


def with_blank_stars(cells: list[Cell], crude: Collection[str]) -> list[Cell]:
    """Where a table sets stars beside a statistic, a number without any says that it is not significant.

    Authors may star the `crude` models alone, or only the others.
    """

    def line(cell: Cell) -> object:
        return cell.model, cell.row, cell.slot.row if cell.slot else cell.place

    starred = {
        (a.statistic, a.model in crude)
        for a, b in pairwise(cells)
        if b.printed.is_stars and line(a) == line(b)
    }
    done = {(cell.model, cell.row) for cell in cells if cell.printed.is_stars}
    complete = []
    for cell in cells:
        complete.append(cell)
        if (
            (cell.statistic, cell.model in crude) in starred
            and (cell.model, cell.row) not in done
            and cell.printed.number
        ):
            done.add((cell.model, cell.row))
            stars = statistic_of(cell.statistic.family, "stars")
            complete.append(replace(cell, statistic=stars, printed=printed_stars(""), other_roles=()))
    return complete
