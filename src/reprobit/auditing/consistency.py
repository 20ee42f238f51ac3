"""The audit of a table without its data: each row against itself."""

from __future__ import annotations

import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from reprobit.auditing.causes import CAUSES
from reprobit.auditing.cell_values import Value
from reprobit.auditing.consequences import consequence_of, judged
from reprobit.auditing.fit_view import Quantity
from reprobit.auditing.printing import column_formats
from reprobit.auditing.proof import columns_of, most_misses
from reprobit.auditing.row_rules import (
    Bounds,
    RowRules,
    antilog_span,
    describe_span,
    dose_pairs,
    is_impossible,
    overlap,
)
from reprobit.auditing.statistic_options import star_options
from reprobit.published.printed import Printed
from reprobit.published.printed_table import Cell
from reprobit.published.vocabulary import unknown_statistic
from reprobit.results.audit_record import CellVerdict
from reprobit.results.distributions import chi2_p, normal_p
from reprobit.study.model import ModelSpec

_LONGEST_ROW = 16
_FEWEST_DEGREES = 30


@dataclass(frozen=True)
class _Loose(Printed):
    """A number that may be off by `leeway`, or by two units of its last digit if it has few."""

    leeway: float = 0.0

    @property
    def tolerance(self) -> float:
        return max((2.5 if len(self.digits) < 4 else 0.5) * self.unit, self.leeway)


class _Conflict(NamedTuple):
    suspects: dict[int, Bounds | None]
    """The cells without which the rest agree, and what the rest then allow for each."""
    row: list[int]


@dataclass(frozen=True)
class _RowCheck:
    cells: Sequence[Cell]
    rules: RowRules
    has_legend: bool = False

    @cached_property
    def rows(self) -> list[list[int]]:
        return [row[:_LONGEST_ROW] for row in self.rules.groups(self.cells)]

    @cached_property
    def pairs(self) -> list[tuple[int, int, Bounds]]:
        """A cell, another that it is computed from, and what that one allows."""
        cells = self.cells
        pairs = [(dose, log, antilog_span(cells[dose], cells[log])) for dose, log in dose_pairs(cells)]
        places = {(cell.row, cell.statistic.role): at for at, cell in enumerate(cells)}
        in_rows = {at for row in self.rows for at in row}
        for (row, role), at in places.items():
            chi2, df = places.get((row, "chi2")), places.get((row, "df"))
            if role == "p" and at not in in_rows and chi2 is not None and df is not None:
                high, low = (
                    chi2_p(min(max(end, 0), 1e9), cells[df].printed.number).p
                    for end in cells[chi2].printed.span
                )
                pairs += [(at, chi2, (low, high))] if low <= high else []
        return pairs

    @cached_property
    def conflicts(self) -> list[_Conflict]:
        cells, rules, found = self.cells, self.rules, []
        for row in self.rows:
            if not rules.agree([cells[at] for at in row]):
                rests = {at: [cells[other] for other in row if other != at] for at in row}
                suspects = {
                    at: rules.implied(cells[at], rest) for at, rest in rests.items() if rules.agree(rest)
                }
                found.append(_Conflict(suspects, row))
        for at, source, span in self.pairs:
            if not overlap(span, cells[at].printed.span):
                found.append(_Conflict({at: span, source: None}, [at, source]))
        return found

    def is_checked(self, at: int, row: list[int]) -> bool:
        """Whether the row's other cells would have refused some other number here."""
        cell, others = self.cells[at], [self.cells[other] for other in row if other != at]
        numbers = (
            (0, 3)
            if cell.printed.is_stars
            else (0.9, 1e-9, 1e9, cell.printed.number * 3, cell.printed.number / 3)
        )
        exact = replace(
            cell.printed, relation="", decimals=cell.printed.decimals + 6 * (not cell.printed.is_stars)
        )
        rivals = (replace(cell, printed=replace(exact, number=number)) for number in numbers)
        return any(self.rules.agree([rival]) and not self.rules.agree([*others, rival]) for rival in rivals)

    def alternatives(self) -> Iterator[tuple[str, str, _RowCheck, set[int]]]:
        """A cause, its description, the table as it then reads, and the cells that it concerns."""
        cells = self.cells
        for column in columns_of(cells):
            for reading in column_formats([cells[at] for at in column]) if len(column) > 2 else ():
                read = {at: printed for at in column if (printed := reading.read(cells[at].printed))}
                if len(column) - len(read) <= (len(column) + 5) // 10:
                    changed = [
                        replace(c, printed=read[at]) if at in read else c for at, c in enumerate(cells)
                    ]
                    yield (
                        reading.cause,
                        f"the column is read {reading.proof}",
                        replace(self, cells=changed),
                        set(read),
                    )

        def having(*roles: str) -> set[int]:
            return {at for at, cell in enumerate(cells) if cell.statistic.role in roles}

        if all(cells[at].printed.number >= 0 for at in having("z")):
            sizes = [cell.read_as(role="abs_z") if cell.statistic.role == "z" else cell for cell in cells]
            yield "unnamed-statistic", "the tests have no signs", replace(self, cells=sizes), having("z")
        for level in (0.95, 0.9, 0.99, 0.9545):  # the last is two errors each way
            other = self.under(level=level)
            yield "interval", f"the intervals are {100 * level:.4g}% ones", other, having("ci_low", "ci_high")
        logged = self.under(log_errors=True)
        yield "error-scale", "the errors are those of the log odds ratios", logged, having("se")
        cause = "wrong-legend" if self.has_legend else "star-levels"
        for levels, text in star_options().items():
            yield cause, f"there are {text}", self.under(stars=dict(levels)), having("stars")
        yield "one-tailed", "the tests are one-tailed", self.under(one_tailed=True), having("stars", "p")
        tested = having("p", "stars", "ci_low", "ci_high")
        for df in self.degrees_of_freedom():
            yield "test", f"the tests are t tests on about {df} degrees of freedom", self.under(df=df), tested

    def degrees_of_freedom(self) -> list[int]:
        """Some of those that give each conflicting row's t its p, the middle one first."""
        degrees, least, most = range(3, 100_000), 0, 99_000
        for conflict in self.conflicts:
            row = {self.cells[at].statistic.role: self.cells[at].printed for at in conflict.row}
            if {"p", "z"} <= row.keys():
                (small, large), (low, high) = sorted(map(abs, row["z"].span)), row["p"].span
                if {"estimate", "se"} <= row.keys() and row["se"].span[0] > 0:  # these often have more digits
                    ratios = [abs(b) / se for b in row["estimate"].span for se in row["se"].span]
                    small, large = max(small, min(ratios)), min(large, max(ratios))
                least = max(least, bisect(degrees, -high, key=lambda df: -normal_p(large, df).p))
                most = min(most, bisect(degrees, -low, key=lambda df: -normal_p(small, df).p))
        found = [degrees[(least + most) // 2]] if least < most < 99_000 else []
        return found + [df for df in (30, 60, 120, 250, 500, 1000) if least <= df <= most]

    def ignoring(self, places: set[int]) -> _RowCheck:
        """The same table, in which these cells bind nothing."""
        unknown = unknown_statistic("unnamed")
        return replace(
            self,
            cells=[replace(c, statistic=unknown) if at in places else c for at, c in enumerate(self.cells)],
        )

    def under(self, **rules: Any) -> _RowCheck:
        """The same cells under other rules."""
        return replace(self, rules=replace(self.rules, **rules))


def check_rows(
    cells: Sequence[Cell], spec: ModelSpec | None, stars: Mapping[str, float], has_legend: bool = False
) -> tuple[list[CellVerdict], list[str]]:
    """The verdicts for one model, and notes on them."""
    spec = spec or ModelSpec.model_construct(formula="")
    coded = "effect" in (spec.convention.coding, *(factor.coding for factor in spec.factors.values()))
    rules = RowRules(spec.level, stars, spec.interval != "profile", not coded)
    printed = [cell.printed.number for cell in cells if cell.statistic.name == "df_resid"]
    readings = (
        _RowCheck(cells, replace(rules, df=df), has_legend) for df in (None, *filter(None, printed[:1]))
    )
    stated = _likeliest(min(readings, key=lambda reading: len(reading.conflicts)))
    (reading, explained), notes = _settled(stated), []
    if any(
        a.statistic.about and a.statistic != b.statistic for a, b in zip(stated.cells, cells, strict=True)
    ):
        notes.append(
            "The rows agree only if their numbers are other statistics than they were first taken for."
        )
    looser = (_settled(stated.under(wald_limits=False, wald_tests=wald)) for wald in (True, False))
    unlimited = next(looser)
    if 2 * len(unlimited[0].conflicts) > max(
        len(reading.rows), 3
    ):  # profile limits come with their own tests
        unlimited = next(looser) if any(cell.statistic.role == "chi2" for cell in cells) else unlimited
    if len(reading.conflicts) - len(unlimited[0].conflicts) > max(1, len(reading.rows) // 2):
        notes.append(
            "Most intervals are not Wald's. They may be profile intervals, which only a refit can check."
        )
        reading, explained = unlimited
    elif not spec.interval and spec.software in (None, "r") and _are_nearly_walds(reading):
        notes.append(
            "Some limits are not quite Wald's. They may be profile limits, which only a refit can check."
        )
        rows = (at for conflict in reading.conflicts for at in conflict.row)
        reading = reading.ignoring({at for at in rows if cells[at].statistic.role.startswith("ci")})
    reading = reading.ignoring(_other_tests(reading))
    cells = [read if read.statistic.about else cell for read, cell in zip(stated.cells, cells, strict=True)]
    verdicts = {}
    for at, (cause, detail) in explained.items():
        verdict, change = ("discrepant", "stars") if CAUSES[cause].is_mistake else ("explained", "last-digit")
        verdicts[at] = judged(cells[at], verdict, cause=cause, detail=detail, consequence=change)
    holds = len(reading.conflicts) <= most_misses(len(cells))
    for conflict in reading.conflicts:
        verdicts |= _blame(reading, conflict, holds)
    checked = {at for row in reading.rows for at in row if reading.is_checked(at, row)}
    checked |= {at for pair in reading.pairs for at in pair[:2]}
    for at, cell in enumerate(cells):
        if is_impossible(cell):
            detail = f"No {cell.statistic.name} can be {cell.printed.text}."
            verdicts[at] = judged(cell, "misprint", detail=detail, consequence="size")
        elif at not in verdicts:
            detail = "It agrees with its own row." if at in checked else "Nothing in its row can check it."
            verdicts[at] = judged(cell, "match" if at in checked else "unchecked", detail=detail)
    return [verdicts[at]._replace(term=cell.label) for at, cell in enumerate(cells)], notes


def _likeliest(stated: _RowCheck) -> _RowCheck:
    """The reading with the fewest conflicts, where several rows conflict as they stand.

    The estimates may be odds ratios. Unnamed numbers that conflict under every reading bind nothing.
    """
    cells = stated.cells
    roles = (None, *dict.fromkeys(role for cell in cells for role in cell.other_roles))

    def read(family: str | None, role: str | None) -> _RowCheck:
        meant = [
            cell.read_as(family, role if role in cell.other_roles else None)
            if cell.statistic.family == "coefficient"
            else cell
            for cell in cells
        ]
        return replace(stated, cells=meant)

    def conflicts(reading: _RowCheck) -> int:
        return min(len(reading.under(wald_limits=False, log_errors=log).conflicts) for log in (False, True))

    if conflicts(stated) < 2:
        return stated
    best = min((read(*meaning) for meaning in product((None, "odds_ratio"), roles)), key=conflicts)
    if conflicts(best) < min(2, conflicts(stated) - 1):
        return best
    is_lost = 2 * conflicts(stated) >= len(stated.rows)
    return stated.ignoring({at for at, cell in enumerate(cells) if cell.other_roles and is_lost})


def _are_nearly_walds(reading: _RowCheck) -> bool:
    """Whether all conflicts go if limits may be a little off, as R's profile limits are in a large sample."""
    reading = reading.ignoring(_other_tests(reading))
    limits: dict[Hashable, list[float]] = defaultdict(list)
    for cell in (cell for cell in reading.cells if cell.statistic.role.startswith("ci")):
        limits[cell.row, cell.statistic.family].append(cell.printed.number)

    def loosened(cell: Cell) -> Cell:
        if not cell.statistic.role.startswith("ci"):
            return cell
        ends, family = sorted(limits[cell.row, cell.statistic.family]), cell.statistic.family
        width = (ends[-1] - ends[0]) * (family == "coefficient")
        if family == "odds_ratio" and ends[0] > 0:
            width = cell.printed.number * math.log(ends[-1] / ends[0])
        return replace(cell, printed=_Loose(**vars(cell.printed), leeway=0.005 * width))

    return (
        bool(reading.conflicts) and not replace(reading, cells=list(map(loosened, reading.cells))).conflicts
    )


def _other_tests(reading: _RowCheck) -> set[int]:
    """The p values near Wald's that may be of another test: the row shows none, or its t has its own df."""
    cells, found = reading.cells, set()
    # One row cannot prove that the tests are t tests, nor that they are not.
    degrees = reading.degrees_of_freedom() if reading.conflicts and reading.rules.df is None else []
    may_be_t = any(df >= _FEWEST_DEGREES and not reading.under(df=df).conflicts for df in degrees)
    for conflict in reading.conflicts:
        roles = {cell.statistic.role for cell in cells if cell.row == cells[conflict.row[0]].row}
        for at, span in conflict.suspects.items():
            is_near = span and span[0] / 1.5 < cells[at].printed.number < span[1] * 1.5
            if (
                cells[at].statistic.role == "p"
                and is_near
                and (may_be_t or {"z", "df"} <= roles or not roles & {"se", "z", "chi2"})
            ):
                found.add(at)
    return found


def _settled(reading: _RowCheck) -> tuple[_RowCheck, dict[int, tuple[str, str]]]:
    """The reading under the alternatives that are proven, and the cause and proof for each cell they mend."""
    explained: dict[int, tuple[str, str]] = {}
    while reading.conflicts and (better := _proven_alternative(reading)):
        cause, text, other, concerned = better
        before, after = ({at for c in each.conflicts for at in c.row} for each in (reading, other))
        proof = f"The row agrees with itself if {text}, as the others then do."
        explained |= dict.fromkeys((before - after) & concerned, (cause, proof))
        reading = other
    return reading, explained


def _proven_alternative(reading: _RowCheck) -> tuple[str, str, _RowCheck, set[int]] | None:
    """One that unsettles no row, settles two or more, and leaves few that it concerns.

    Without a legend the levels of the stars are our own guess, so one row is enough for others.
    """
    before = {tuple(conflict.row) for conflict in reading.conflicts}
    for alternative in reading.alternatives():
        cause, _, other, concerned = alternative
        after = {tuple(conflict.row) for conflict in other.conflicts}
        left = sum(bool(concerned.intersection(c.suspects)) for c in other.conflicts)
        if after <= before and len(before - after) > max(cause != "star-levels", 2 * left):
            return alternative
    return None


def _blame(reading: _RowCheck, conflict: _Conflict, holds: bool) -> dict[int, CellVerdict]:
    cells, suspects = reading.cells, conflict.suspects
    verdicts = {}
    for at in suspects or conflict.row:
        cell, span = cells[at], suspects.get(at)
        detail = describe_span(cell, [cells[other] for other in conflict.row if other != at], span)
        if len(suspects) != 1:
            detail += " The row does not tell which of its cells is wrong."
        consequence = "stars" if cell.printed.is_stars else "size"
        if span:
            nearest = min(span, key=cell.printed.distance)
            row = Quantity(p=nearest if cell.statistic.role == "p" else math.nan)
            consequence = consequence_of(cell, Value(nearest, row), reading.rules.level, {})
        verdict = "misprint" if len(suspects) == 1 and holds else "discrepant"
        verdicts[at] = judged(cell, verdict, detail=detail, consequence=consequence)
    return verdicts
