"""The samples on which the rough search looks for a model, in the order of their plausibility."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from reprobit.auditing.recovery.guess import Case
from reprobit.auditing.recovery.predictors import Ingredient, Regressand, Subgroup, Weighting

_GUESSED_SAMPLE = 3.0
"""The digits of a sample whose size is not the printed N."""
_NEARLY_ALL = 0.85
_MOST_BASES = 40
_DEEP_BASES = 4
"""The first so many are also narrowed by several tests."""


class RowSet(NamedTuple):
    mask: np.ndarray
    subgroup: Subgroup
    weighting: Weighting
    outcomes: list[Regressand]
    """Those that are known in all these rows. They share their trials."""
    is_exact: bool
    """Whether these are as many rows as the table says."""
    digits: float
    looseness: float = 0.0
    """How much further than usual a fit on these rows may lie from the printed numbers."""

    def least_digits(self, case: Case) -> float:
        """How unlikely these rows are with their likeliest outcome."""
        return self.digits + min(map(case.outcome_digits, self.outcomes))


def weightings(case: Case) -> list[Weighting]:
    """No weights, and those that the words or the names of columns suggest."""
    led = list(case.leads.weightings)
    if "weights" in case.leads.given:
        return led or [Weighting()]
    found = [*led, Weighting()]
    for name, forms in case.catalogue.columns.items():
        if forms.is_whole and forms.is_amount:
            total = round(forms.mean * forms.count)
            if total == case.n or (
                case.n in (None, case.catalogue.rows) and name in case.catalogue.weight_like
            ):
                found.append(Weighting("weights", name))
        if name in case.catalogue.weight_like:
            found.append(Weighting("sampling_weights", name))
    return list(dict.fromkeys(found))[:6]


def _subgroups(case: Case) -> Iterator[list[Subgroup]]:
    """First the cheap ones, then those that take a search."""
    led, subgroups, n = case.leads.filters, case.subgroups, case.n
    if "filter" in case.leads.given:
        yield list(led)
        return
    if n is None:  # then only words can point to a subgroup
        named = (
            one
            for one in subgroups.tests(case.leads.sample_words)[0][:4]
            if one.digits < 0.7 * case.catalogue.choice
        )
        yield [
            *led,
            Subgroup(),
            *case.leads.ranges,
            *(Subgroup(one.tests, one.digits + 0.5) for one in named),
        ]
        return
    bases = subgroups.complete_cases(n)
    bases[_DEEP_BASES:_DEEP_BASES] = case.leads.ranges
    masks = [subgroups.mask(base.tests) for base in bases]
    yield [
        Subgroup((*filtered.tests, *base.tests), base.digits)
        for filtered in (*led, Subgroup())
        for within in [subgroups.mask(filtered.tests)]
        for base, mask in zip(bases, masks, strict=True)
        if not base.tests or np.count_nonzero(mask & within) == n
    ]
    for depth, most in ((1, _MOST_BASES), (2 + case.catalogue.is_narrow, _DEEP_BASES)):
        yield [
            Subgroup((*found.tests, *base.tests), found.digits + base.digits)
            for base, mask in zip(bases[:most], masks, strict=False)
            for found in subgroups.of_size(n, mask, case.leads.sample_words, depth, case.effort)[:60]
        ]


def likely_rows(case: Case) -> Iterator[RowSet]:
    """Each sample once, with the outcomes that it allows."""
    kinds: dict[str | None, list[Regressand]] = defaultdict(list)
    for outcome in sorted(dict.fromkeys(case.outcomes), key=case.outcome_digits):
        kinds[outcome.trials].append(outcome)
    pending: list[RowSet] = []
    done: list[tuple[RowSet, set[Regressand]]] = []
    for stage, subgroups in enumerate(chain(_subgroups(case), [None])):
        for subgroup, weighting in product(subgroups or (), weightings(case)):
            for kind in kinds.values():
                pending += _rows(case, subgroup, weighting, kind, guessing=not stage)
        pending.sort(key=lambda rows: -rows.least_digits(case))
        while pending and (subgroups is None or pending[-1].digits < _GUESSED_SAMPLE + 2 * stage):
            rows = pending.pop()
            # A few rows more or less change a rough fit too little to try the same outcome again.
            tried = [
                seen for other, seen in done if other.weighting == rows.weighting and _alike(rows, other)
            ]
            if new := [outcome for outcome in rows.outcomes if not any(outcome in seen for seen in tried)]:
                done.append((rows, set(new)))
                yield rows._replace(outcomes=new)


def _alike(one: RowSet, other: RowSet) -> bool:
    return bool(np.count_nonzero(one.mask ^ other.mask) <= 0.02 * np.count_nonzero(one.mask))


def _rows(
    case: Case, subgroup: Subgroup, weighting: Weighting, outcomes: list[Regressand], guessing: bool
) -> Iterator[RowSet]:
    """The subgroup if it has the printed size. When `guessing`, also the rows in which outcomes are known."""
    weights, n = case.weights(outcomes[0], weighting), case.n
    within = case.subgroups.mask(subgroup.tests) & (weights > 0)

    def sizes(mask: np.ndarray) -> set[int]:
        rows = int(np.count_nonzero(mask))
        return {rows} if weighting.key == "sampling_weights" else {rows, round(weights[mask].sum())}

    is_exact = n in sizes(within)
    if not (is_exact or guessing) or not within.any():
        return
    digits = subgroup.digits + case.weighting_digits(weighting)
    shares = case.subgroups.shares_known(within)
    # Outcomes with a few gaps share one Gram matrix, and each other pattern of gaps has its own.
    patterns: dict[Ingredient | None, list[Regressand]] = defaultdict(list)
    for outcome in outcomes:
        gap, share = shares.get(outcome.piece.column, (None, 1.0))
        if share == 1 or (not is_exact and share > 0):
            patterns[gap if share < _NEARLY_ALL else None].append(outcome)
    for gap, known in patterns.items():
        mask = within & case.subgroups.mask([gap] if gap else [])
        size = max(sizes(mask))
        if n is None or is_exact:
            yield RowSet(mask, subgroup, weighting, known, is_exact, digits)
        elif size != n:  # which comes again as complete cases, with every outcome that is known in them
            guessed = digits + _GUESSED_SAMPLE + 6 * (size < n)
            yield RowSet(mask, subgroup, weighting, known, False, guessed, 2 * abs(np.log(size / n)) ** 0.5)
