"""The forms in which one column of the data may enter a model, as a predictor or as the outcome."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from reprobit.auditing.recovery.predictors import Ingredient, Regressand, TermBlock, quoted
from reprobit.columns.frame import Column, Labels, as_labels, as_typed, is_missing
from reprobit.columns.levels import Inventory

MOST_LEVELS = 300
"""Of a set of dummies."""
FEW_LEVELS = 12
"""Up to here a column of numbers may as well be a factor that is printed."""

_BLAND = re.compile("true|false|none|other|high|missing|unknown", re.I)
_MOST_CUTS = 120
_DIVISORS = (10, 100, 1000, 10_000, 1_000_000)
_ODD_DIVISORS = (2, 4, 5, 7, 12, 20, 50, 365, 100_000)


def centred(piece: Ingredient, mean: float, spread: float, digits: float) -> Ingredient:
    """The piece less this mean, and over this spread."""
    source = f"{piece.source} - {mean:.12g}".replace("- -", "+ ")
    source = source if spread == 1 else f"({source}) / {spread:.12g}"
    return Ingredient(source, piece.column, piece.digits + digits, "centred", base=piece)


class Forms:
    def __init__(self, name: str, column: Column) -> None:
        self.name, self.spelled, self.column = name, quoted(name), column
        self.present = ~is_missing(column)
        self.count = int(self.present.sum())
        self.is_text = isinstance(column, Labels)
        self.numbers: np.ndarray | None = None
        if isinstance(column, np.ndarray):
            self.numbers = column
        elif column.values:
            self.numbers = column.spread(column.values, np.nan)
        known = np.zeros(0) if self.numbers is None else self.numbers[np.isfinite(self.numbers)]
        self.least, self.most = float(known.min(initial=np.inf)), float(known.max(initial=-np.inf))
        self.is_whole = bool(len(known)) and bool((known == np.rint(known)).all())
        self.mean = float(known.mean()) if len(known) else 0.0
        self.spread = float(known.std(ddof=1)) if len(known) > 1 else 0.0
        self.levels = self._levels(known)
        """Each level with its count, in a factor's order. Empty if there are too many."""

    def _levels(self, known: np.ndarray) -> dict[str, int]:
        if not self.count or (not self.is_text and len(np.unique(known[:2000])) > MOST_LEVELS):
            return {}
        found = Inventory.of(self.column[self.present], np.arange(self.count))
        if len(found.levels) > (MOST_LEVELS if self.is_text or self.is_whole else FEW_LEVELS):
            return {}
        if self.is_text and any(("'" in level and '"' in level) or "\\" in level for level in found.levels):
            return {}
        return {level: found.levels[level].rows for level in found.ordered()}

    @property
    def varies(self) -> bool:
        return len(self.levels) > 1 or self.least < self.most

    @property
    def is_binary(self) -> bool:
        return len(self.levels) == 2

    @property
    def is_dummy(self) -> bool:
        """Whether the column holds the numbers 0 and 1, and nothing else."""
        return self.is_binary and not self.is_text and (self.least, self.most) == (0, 1)

    @property
    def is_quantity(self) -> bool:
        return self.numbers is not None and not self.is_binary

    @property
    def is_graded(self) -> bool:
        """Whether the column is a quantity with enough values for a curve or a product."""
        return self.is_quantity and not 0 < len(self.levels) < 5

    @property
    def is_amount(self) -> bool:
        """Whether the column could be counts or weights."""
        return self.is_quantity and self.least >= 0

    @property
    def is_identifier(self) -> bool:
        """Whether the name says that the numbers only tell units apart."""
        return bool(re.search(r"(^|[\W_])(id|code)$", self.name, re.I)) and not self.is_binary

    @property
    def is_factor(self) -> bool:
        """Whether a table might print a row for each level."""
        return 2 <= len(self.levels) <= (60 if self.is_text else FEW_LEVELS)

    @cached_property
    def telling_levels(self) -> list[str]:
        """The levels that are words which could stand for the column, as `Hispanic` can and `yes` cannot."""
        levels = self.levels if self.is_text and len(self.levels) <= FEW_LEVELS else ()
        return [level for level in levels if re.search(r"[^\W\d]{4}", level) and not _BLAND.fullmatch(level)]

    @cached_property
    def groups(self) -> np.ndarray:
        """A number for each distinct value, and -1 where it is missing."""
        return as_labels(self.column).codes

    @cached_property
    def typed(self) -> np.ndarray:
        """The numbers as a filter compares them."""
        assert self.numbers is not None
        return as_typed(self.numbers)

    def literal(self, level: str) -> str:
        """The level as an expression spells it."""
        return level if not self.is_text else f'"{level}"' if "'" in level else f"'{level}'"

    def piece(self, source: str, digits: float, form: str) -> Ingredient:
        """A function of the column, which stands for `{}` in `source`."""
        return Ingredient(source.format(self.spelled), self.name, digits, form)

    @property
    def plain(self) -> Ingredient:
        return self.piece("{}" if not self.is_text else "{} * 1", 0.3 * self.is_text, "plain")

    def indicator(self, level: str) -> Ingredient:
        """1 at this level and 0 at the others."""
        if self.is_dummy and level == "1":
            return self.plain
        digits = (0.3 if self.is_text else 0.8) * (not self.is_binary or not self.is_text)
        digits += 0.4 * (level == next(iter(self.levels)))
        return Ingredient(f"{self.spelled} == {self.literal(level)}", self.name, digits, "treatment", level)

    def power(self, degree: int) -> Ingredient:
        return self.piece(f"{{}}**{degree}", 0.5 * degree, "power")

    def standardised(self, deviations: int = 1) -> Ingredient:
        """The column less its mean, over so many standard deviations."""
        return centred(self.plain, self.mean, deviations * self.spread, 0.8 + 0.7 * deviations)

    def usual(self) -> Iterator[Ingredient]:
        """The forms that most models use."""
        if self.is_dummy:
            yield self.plain
            return
        if self.numbers is not None and not (self.is_text and self.is_binary):
            yield self.plain
        if self.is_factor:
            yield from map(self.indicator, self.levels)
        # Tables divide large numbers, so that their coefficients do not print as zero.
        for divisor in _DIVISORS if self.is_quantity and self.spread > 50 else ():
            if 0.5 < self.spread / divisor < 100:
                yield self.piece(f"{{}} / {divisor}", 1.2, "unit")
        if self.is_graded:
            yield self.power(2)
            if self.least >= 0:
                yield self.piece("log({})" if self.least else "log({} + 1)", 1.0, "log")
            if (
                self.least == 0 and self.levels.get("0", 0) < self.count / 3
            ):  # a sample may leave the zeros out
                yield self.piece("log({})", 1.3, "log")

    def factors(self) -> list[Ingredient]:
        """The forms in which the column may be part of a product."""
        levels = list(map(self.indicator, self.levels)) if self.is_factor else []
        return levels + [self.plain] * (self.numbers is not None and not self.is_dummy and not self.is_text)

    def units(self) -> list[Ingredient]:
        """The column times the usual powers of ten."""
        units = ["* 100", *(f"/ {divisor}" for divisor in _DIVISORS)] if self.is_quantity else []
        return [self.piece(f"{{}} {unit}", 1.2, "unit") for unit in units]

    def unusual(self) -> Iterator[Ingredient]:
        """Further forms, worth a try once the column is known to matter."""
        if self.is_factor:
            yield from map(self.indicator, self.levels)
        if not self.is_quantity:
            return
        yield from (self.power(2), self.power(3), *self.units())
        yield from (self.piece(f"{{}} / {unit}", 2.2, "unit") for unit in _ODD_DIVISORS)
        yield from (self.piece(f"{{}} * {unit}", 2.2, "unit") for unit in (10, 12, 1000))
        yield from (self.piece(f"{{}}**2 / {unit}", 1.8, "power") for unit in (10, 100, 1000))
        yield (about_mean := centred(self.plain, self.mean, 1, 1.7))
        yield Ingredient(f"({about_mean.source})**2", self.name, 2.2, "power")
        yield from (self.standardised(), self.standardised(deviations=2))
        if self.least >= 0:
            forms = {"log({})": 1.0, "log({} + 1)": 1.3, "log10({})": 1.6, "log2({})": 2.0, "sqrt({})": 1.8}
            yield from (self.piece(form, digits, "log") for form, digits in forms.items())
        if self.least <= 0 < self.most:
            yield from (self.piece(f"{{}} {test} 0", 1.8, "cut") for test in (">", "<="))

    def cuts(self, signs: Sequence[str], form: str) -> Iterator[Ingredient]:
        """Comparisons with round numbers. Steps of 1 on whole numbers need only the first two signs."""
        if not (self.is_quantity and 0 < self.most - self.least < math.inf):
            return
        step = 10.0 ** math.ceil(math.log10((self.most - self.least) / _MOST_CUTS))
        step = max(step, 1.0) if self.is_whole else step
        cuts = np.arange(math.ceil(self.least / step), math.floor(self.most / step) + 1) * step
        for cut in cuts.tolist():
            digits = math.log10(len(cuts)) * (0.6 if cut % (5 * step) == 0 else 1) + (
                0.3 if form == "test" else 1.3
            )
            for sign in signs[:2] if self.is_whole and step == 1 else signs:
                yield self.piece(f"{{}} {sign} {cut:.12g}", digits, form)

    def with_gaps(self, tests: Iterable[Ingredient]) -> Iterator[Ingredient]:
        """The tests for large values as Stata takes them, where a missing value is above every number."""
        for test in tests if self.count < len(self.present) else ():
            if test.source.startswith(f"{self.spelled} >"):
                yield replace(
                    test, source=f"missing({self.spelled}) or {test.source}", digits=test.digits + 0.7
                )

    def contrasts(self, every: bool) -> Iterator[list[Ingredient]]:
        """The sets of columns that code the factor: with the likeliest references, or in `every` way."""
        if not self.is_factor:
            return
        levels = list(self.levels)
        likely = dict.fromkeys([levels[0], levels[-1], max(levels, key=self.levels.__getitem__)])
        for reference in levels if every and len(levels) <= FEW_LEVELS else likely:
            yield [self.indicator(level) for level in levels if level != reference]
        if every:
            for reference in (levels[-1], levels[0]):
                yield [self._effect(level, reference) for level in levels if level != reference]
        if every and 2 < len(levels) <= 7:
            yield list(self._polynomials(levels))

    def _effect(self, level: str, reference: str) -> Ingredient:
        source = " - ".join(f"({self.spelled} == {self.literal(one)})" for one in (level, reference))
        return Ingredient(source, self.name, 1.5, "effect", level, reference)

    def _polynomials(self, levels: list[str]) -> Iterator[Ingredient]:
        basis, triangle = np.linalg.qr(np.vander(np.arange(len(levels)), increasing=True).astype(float))
        for degree in range(1, len(levels)):
            weights = basis[:, degree] * np.sign(triangle[degree, degree])
            tests = (
                f"{w:.15f} * ({self.spelled} == {self.literal(v)})"
                for w, v in zip(weights, levels, strict=True)
            )
            yield Ingredient(" + ".join(tests), self.name, 1.5, "polynomial", str(degree))

    @cached_property
    def dummies(self) -> TermBlock | None:
        """The column as a set of fixed effects."""
        if len(self.levels) < 2 or 2 * len(self.levels) > self.count:
            return None
        return TermBlock(
            self.spelled if self.is_text else f"C({self.spelled})",
            tuple((self.indicator(level),) for level in list(self.levels)[1:]),
        )

    def controls(self, with_powers: bool) -> list[TermBlock]:
        """The forms in which the column may be an unprinted term, the likeliest first."""
        if self.is_binary:
            return (
                [TermBlock(self.spelled, ((self.indicator(list(self.levels)[1]),),))]
                if self.is_text
                else [TermBlock.of(self.plain)]
            )
        pieces = [
            piece
            for piece in self.usual()
            if piece.form == "plain" or (piece.form == "log" and not self.is_text)
        ]
        pieces += [self.power(2), self.power(3)] * (with_powers and self.is_quantity and not self.is_text)
        blocks, dummies = list(map(TermBlock.of, pieces)), list(filter(None, [self.dummies]))
        return [*dummies, *blocks] if self.is_text else [*blocks, *dummies]

    def outcomes(self) -> Iterator[Regressand]:
        """Each way to make an event of the column, and its opposite."""
        for piece, digits, opposite in self._events():
            yield Regressand(piece, False, None, digits)
            yield Regressand(piece, True, None, digits + opposite)

    def _events(self) -> Iterator[tuple[Ingredient, float, float]]:
        levels = list(self.levels)
        if self.is_binary:
            yield self.indicator(levels[1]), 0.0, 0.3 if self.is_text else 0.8
            return
        if self.numbers is not None and 0 <= self.least < self.most <= 1:
            yield self.plain, 1.3, 2.0
        if self.numbers is not None and self.least <= 0 < self.most:
            yield self.piece("{} > 0", 1.8, "cut"), 1.0, 1.0
        for level in levels if len(levels) <= 7 else (levels[0], levels[-1]) * (len(levels) < 12):
            yield self.indicator(level), 1 + math.log10(len(levels)), 0.3
        # A scale is cut anywhere. A labelled one is compared by its codes.
        for step in (
            np.unique(self.typed[self.present])[2:-1] if 3 < len(levels) < 12 and self.is_quantity else ()
        ):
            yield self.piece(f"{{}} >= {step:.12g}", 1.8, "cut"), 1 + math.log10(len(levels)), 0.3
