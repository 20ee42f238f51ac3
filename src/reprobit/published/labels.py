"""From the labels that programs and journals print to the terms of a model."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations, product

from reprobit.columns.codebook import NO_CODEBOOK, Codebook
from reprobit.design.coding import Design
from reprobit.design.formula import Variable
from reprobit.errors import InputError, did_you_mean, listing
from reprobit.published.printed import plain
from reprobit.published.vocabulary import is_intercept

Level = str | int | None
"""A level's name; its place among those that are not the reference, from 1; or None for every level."""
Atom = tuple[str, Level]

_JOINERS = re.compile(r"##?|(?<!\*)\*(?!\*)|[×:]|\s(?:x|by)\s|_x_", re.IGNORECASE)
_CONTRAST = re.compile(r",\s*(?:Treatment|Sum)(?:\([^()]*\))?(?=\))")
_POSITION = re.compile(r"(.+?)\s*\((\d+)\)")
_MAX_PARTS = 12
_AMOUNT = r"\d{1,7}(?:\.\d{1,4})?"
_NAMED_UNITS = {"week": 7, "decade": 10, "hundred": 100, "thousand": 1000, "'000": 1000, "million": 1e6}


@dataclass(frozen=True)
class Target:
    """Variables, each at a level or whole. No atoms, point or parameter: the intercept."""

    atoms: frozenset[Atom] = frozenset()
    point: str | None = None
    equation: str | None = None
    """Its name, or `#2` for the second. For an effect or a prediction, the outcome."""
    base: str | None = None
    """The outcome that `equation` is compared with, if that is not the model's own base."""
    parameter: str | None = None
    """One that is no coefficient, as `equations.place_of` finds it."""
    per: float = 1.0
    """By how many of its units the variable rises."""


@lru_cache(maxsize=1024)
def stated_units(label: str) -> tuple[float, ...]:
    """The multiples of a variable's unit that a label such as `per 5 years` or `Income/1000` may mean."""
    text = re.sub(r"(?<=\d)[, ](?=000)", "", plain(label).casefold())
    steps = re.findall(rf"(?:\bper|\bevery|\beach|\(\+)\D{{0,20}}?({_AMOUNT})", text)
    steps += re.findall(rf"({_AMOUNT})[- ]?\D{{0,15}}(?:increase|increment|higher|rise)", text)
    steps += [float(a) - float(b) for a, b in re.findall(rf"({_AMOUNT}) (?:vs\.?|versus) ({_AMOUNT})", text)]
    powers = [float(n) for n in re.findall(r"(?:[/×*÷(]|\bx|\bin)\s*(10+)(?![\d.])", text)]
    powers += [size for word, size in _NAMED_UNITS.items() if word in text]
    sign = -1 if re.search(r"decre(?:ase|ment)|\blower\b|reduction", text) else 1
    units = [*(sign * float(step) for step in steps), *powers, *(1 / power for power in powers), sign]
    return tuple(dict.fromkeys(unit for unit in units if unit not in (0, 1)))[:6]


def is_per_deviation(label: str) -> bool:
    """Whether the label says that its row is per standard deviation."""
    return bool(re.search(r"\b(?:s\.?d\b|standard.deviation|standardi[sz]ed|z.score)", label, re.I))


def names_absence(label: str, variable: str) -> bool:
    """Whether the label may name the 0 of a 0/1 variable, whose 1 is then the reference."""
    sexes = {_loose(variable), *_words(label)[:1]}
    return sexes in ({"male", "female"}, {"female", "men"}, {"male", "women"}) or bool(
        re.match(r"(?:no|not|non|none|never|absent|without)\b", label, re.I)
    )


def design_atoms(design: Design) -> list[dict[str, str | None]]:
    """For each column of the design, its variables with their levels."""
    columns: list[dict[str, str | None]] = []
    for piece in design.pieces:
        choices = [
            [(v.name, level) for level in factor.levels if not reduced or level != factor.reference]
            if (factor := design.factors.get(v.name))
            else [(v.name, None)]
            for v, reduced in piece.variables
        ]
        columns += [dict(reversed(atoms)) for atoms in product(*reversed(choices))]
    return columns


def levels_in(design: Design, target: Target) -> dict[str, str | None]:
    """The target's variables and levels, with places counted under this design's references."""
    levels: dict[str, str | None] = {}
    for name, level in target.atoms:
        if isinstance(level, int):
            factor = design.factors[name]
            others = [other for other in factor.levels if other != factor.reference]
            level = others[level - 1] if level <= len(others) else ""
        levels[name] = level
    return levels


def _strict(text: str) -> str:
    return re.sub(r"[\s`]", "", plain(text).casefold()).replace("**", "^")


def _loose(text: str) -> str:
    return re.sub(r"[^\w<>+^]|_", "", _strict(text))


def _words(text: str) -> list[str]:
    return [word.casefold() for word in re.findall(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+|\d+", text)]


def _abbreviates(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return short == long or (len(short) > 2 and short.isalpha() and long.startswith(short))


def _spellings(variable: Variable, derived: Mapping[str, str]) -> set[str]:
    column = variable.column
    names = {variable.name}
    if column:
        names |= {
            form.format(column) for form in ("{}", "C({})", "factor({})", "as.factor({})", "c.{}", "i.{}")
        }
    source = _strict(derived.get(column, "") if column else variable.source)
    source = source[2:-1] if source.startswith("i(") and source.endswith(")") else source
    if source and len(source) < 60:
        names |= {source, f"I({source})", re.sub(r"^log\(", "ln(", source)}
    if square := re.fullmatch(r"([\w.]+)(?:\^2|\*\1)", source):
        forms = ("{0}2", "{0}sq", "{0} squared", "{0}^2", "{0}*{0}", "c.{0}#c.{0}")
        names |= {form.format(square[1]) for form in forms}
    return names


def _under(heading: str, label: str) -> str:
    """A level with the heading above it. Stata prints `2#1` under `race#sex`, and `2` under `race#c.age`."""
    levels, names = iter(label.split("#")), heading.rstrip(":").split("#")
    return "#".join(name if name.startswith("c.") else f"{name}:{next(levels, '')}" for name in names)


class TermNames:
    """Every way to write each variable and level of one design."""

    def __init__(
        self,
        design: Design,
        derived: Mapping[str, str],
        labels: Collection[str],
        codebook: Codebook = NO_CODEBOOK,
    ) -> None:
        self.design, self.codebook = design, codebook
        self.terms = {frozenset(v.name for v in term) for term in design.terms}
        self.columns = design_atoms(design)
        self.names = {frozenset(c.items()): name for c, name in zip(self.columns, design.names, strict=True)}
        parts = (part.strip() for label in labels for part in _JOINERS.split(label))
        self.places = {(_loose(m[1]), int(m[2])) for part in parts if (m := _POSITION.fullmatch(part))}
        self.printed = " ".join(map(_loose, labels))
        # Earlier tiers win: the model's own names, then other programs' forms, then guesses.
        self.tiers: list[tuple[Callable[[str], str], dict[str, set[Atom]]]] = [
            (fold, defaultdict(set)) for fold in (str, _strict, _strict, _loose, _loose, _loose)
        ]
        for variable in design.variables:
            for tier, text, level in self._forms(variable, _spellings(variable, derived)):
                fold, atoms = self.tiers[tier]
                atoms[fold(text)].add((variable.name, level))

    def _forms(self, variable: Variable, names: set[str]) -> Iterator[tuple[int, str, Level]]:
        factor = self.design.factors.get(variable.name)
        codes = self.codebook.value_labels.get(variable.column or "", {})
        if title := self.codebook.labels.get(variable.column or ""):
            names = names | {title}
        yield from ((tier, variable.name, None) for tier in (0, 1))
        yield from ((tier, name, None) for name in names for tier in (2, 3))
        if factor is None:
            indicator = ("1.{}", "{}(1)", "{}TRUE", "{}[T.True]", "{}[T.1]", "{}:1", "{} yes")
            yield from ((5, f"{name} {codes[1]}", None) for name in names if 1 in codes)
            yield from ((5, form.format(name), None) for name in names for form in indicator)
            if len(variable.expression.columns) == 1:
                yield 5, variable.expression.columns[0], None
            return
        for level, value in zip(factor.levels, factor.values, strict=True):
            # A factor of fixed effects may have thousands of levels that the table leaves out.
            texts = {
                text
                for text in (level, *(() if value is None else (f"{value:g}", codes.get(value, level))))
                if _loose(text) in self.printed
            }
            yield from ((0, f"{variable.name}[{mark}{level}]", level) for mark in ("T.", "S.", ""))
            yield 5, level, level
            for name, text in product(names, texts):
                forms = [f"{name}{joint}{text}" for joint in ("", ":", "=", "_")]
                forms += [f"{name}[{mark}{text}]" for mark in ("T.", "S.", "")]
                forms += [f"{text}{base}.{name}" for base in ("", "b", "bn", "o")]
                forms += [f"_I{name}_{text}", f"{name} {text} vs {factor.reference}"]
                yield from ((tier, form, level) for form in forms for tier in (2, 4))
        # R numbers its sum contrasts from 1 to k - 1. Numbers that reach k count the levels.
        summed = [name for name in names if f"{_loose(name)}{len(factor.levels)}" not in self.printed]
        for place in range(1, min(len(factor.levels), 10)):  # polynomial contrasts
            degree = {1: ".L", 2: ".Q", 3: ".C"}.get(place, f"^{place}")
            yield from ((2, name + end, place) for name in names for end in (degree, f"[P.{place}]"))
            yield from ((5, f"{name}{place}", place) for name in summed)
        # SPSS numbers the contrasts, not the levels: 1 to k - 1, whichever level is the reference.
        printed = {place for text, place in self.places if text in set(map(_loose, names))}
        numbered = 1 in printed and printed <= set(range(1, len(factor.levels)))
        for name, place in product(names, printed & set(range(1, len(factor.levels)))):
            yield 2 if numbered else 5, f"{name}({place})", place

    def likeness(self, label: str, target: Target) -> float:
        """The share of the words in the target's names that the label has too, whole or abbreviated."""
        words = _words(label)
        columns = {v.name: v.column or v.name for v in self.design.variables}
        names = [f"{columns[name]} {level or ''}" for name, level in target.atoms] or [target.parameter or ""]
        titles = [
            f"{self.codebook.labels.get(columns[name], '')} {level or ''}" for name, level in target.atoms
        ]
        return max(
            sum(any(_abbreviates(own, word) for word in words) for own in owns) / max(len(owns), 1)
            for owns in (_words(" ".join(names)), _words(" ".join(titles)))
        )

    def _atoms(self, text: str) -> set[Atom]:
        return next((atoms[key] for fold, atoms in self.tiers if (key := fold(text.strip())) in atoms), set())

    def _is_bare_level(self, text: str) -> bool:
        return any(isinstance(level, str) and _loose(level) == _loose(text) for _, level in self._atoms(text))

    def _readings(self, text: str) -> Iterator[frozenset[Atom]]:
        """As one variable, or as several with a sign of interaction between."""
        yield from (frozenset([atom]) for atom in self._atoms(text))
        for joint in _JOINERS.finditer(text):
            for first in self._atoms(text[: joint.start()]):
                rests = self._readings(text[joint.end() :])
                yield from (rest | {first} for rest in rests if first not in rest)

    def _levels_last(self, text: str) -> Iterator[frozenset[Atom]]:
        """As SAS prints an interaction: the variables, then their levels."""
        for column in self.columns:
            named = {v.name: v.column or v.name for v in self.design.variables if v.name in column}
            for order in permutations(column) if 1 < len(column) < 4 else ():
                words = [*(named[name] for name in order), *(column[name] or "" for name in order)]
                if _loose("".join(words)) == _loose(text):
                    yield frozenset(column.items())

    def find(self, label: str, whole_term: bool = True) -> list[Target]:
        """Every meaning of the label. Without `whole_term`, levels need not make up a term."""
        text = _CONTRAST.sub("", label)
        if len(_JOINERS.findall(text)) > _MAX_PARTS:
            return []
        if is_intercept(text) and not any(fold(text) in atoms for fold, atoms in self.tiers[:2]):
            return [Target()] if frozenset() in self.terms else []
        readings = {
            atoms
            for atoms in self._readings(text)
            if len(dict(atoms)) == len(atoms) and (not whole_term or frozenset(dict(atoms)) in self.terms)
        } or set(self._levels_last(text))
        most = max(map(len, readings), default=0)
        return [Target(atoms) for atoms in readings if len(atoms) == most]

    def resolve(self, label: str, heading: str, whole_term: bool, points: Collection[str]) -> Target:
        """The label's only meaning, or an InputError. `heading` is above it, such as its factor."""
        found = self.find(label, whole_term)
        if heading and (len(found) != 1 or self._is_bare_level(label)):
            # A bare level belongs to the variable above it, also if only another one has such a level.
            found = self.find(_under(heading, label), whole_term) or found * (not self.find(heading))
        if len(found) == 1:
            return found[0]
        remedy = f"Say what it means under `terms`, as in {label!r}: {self.design.names[-1]!r}."
        if found:
            raise InputError(f"{label!r} may mean {listing(sorted(map(self.name, found)))}. {remedy}")
        known, ignore = (*self.design.names, *points), "Or list it under `published.ignore`."
        raise InputError(f"the model has no term {label!r}.{did_you_mean(label, known)} {remedy} {ignore}")

    def name(self, target: Target) -> str:
        """The target's name, as the model's own results spell it."""
        levels = levels_in(self.design, target)
        if target.point is not None or not levels:
            return target.point or (target.parameter or "Intercept").replace("#", "cut ")
        ordered = [v.name for v in self.design.variables if v.name in levels]
        plainly = ":".join(name if levels[name] is None else f"{name}[{levels[name]}]" for name in ordered)
        return self.names.get(frozenset(levels.items()), plainly)
