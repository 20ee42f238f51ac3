"""The predictors that the rough search chooses from."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import combinations, islice, product

from reprobit.auditing.recovery.guess import Case
from reprobit.auditing.recovery.predictors import Ingredient, Regressor, times

_MOST_PREDICTORS = 900
"""Beyond the plain columns."""


def _named_products(case: Case) -> Iterator[Regressor]:
    """The products of the columns that one label speaks of together."""
    for mark in case.readings[0].marks[1:]:
        names = [name for name, score in case.catalogue.mentioned(mark.words).items() if score > 0.5][:3]
        pieces = [case.catalogue.columns[name].factors() for name in names]
        for size in range(2, len(names) + 1):
            for sets in combinations(pieces, size):
                # A column's last form is the column as it stands.
                few = sets if math.prod(map(len, sets)) <= 50 else [s[-1:] if len(s) > 5 else s for s in sets]
                yield from islice(map(times, product(*few)), 50)


def named_predictors(case: Case) -> list[Regressor]:
    """The predictors of commands and of other models, and the forms of the columns that the labels name."""
    leads, columns = case.leads, case.catalogue.columns
    led = [*(p for block in leads.stated for p in block.predictors), *leads.rows.values()]
    is_open = "terms" not in leads.given
    names = (
        case.mentioned if is_open else [p[0].column for p in led if len(p) == 1 and p[0].level is not None]
    )
    pieces: list[Ingredient] = []
    for forms in (columns[name] for name in dict.fromkeys(names)):
        pieces += [*forms.usual(), *forms.units()] * is_open
        pieces += [piece for coded in forms.contrasts(True) for piece in coded]
    for mark in case.readings[0].marks[1:] if is_open else ():
        pieces += [piece for spelt in case.catalogue.spelt(mark.words).values() for piece in spelt][
            : room(case) // 4
        ]
    return [*led, *((piece,) for piece in pieces), *(_named_products(case) if is_open else ())]


def room(case: Case) -> int:
    """How many derived columns the size of the data allows."""
    return max(min(_MOST_PREDICTORS, 30_000_000 // case.catalogue.rows), 20)


def usual_predictors(case: Case) -> list[Regressor]:
    """Every column as it stands, then its other forms as far as there is room."""
    columns = case.catalogue.columns.values() if "terms" not in case.leads.given else ()
    usual = (piece for forms in columns if forms.count >= case.least_rows for piece in forms.usual())
    return [(p,) for p in sorted(usual, key=lambda piece: piece.digits)[: len(columns) + room(case)]]


def usual_products(case: Case) -> list[Regressor]:
    """The products of two quantities, as far as there is room."""
    columns = (forms for forms in case.catalogue.columns.values() if forms.count >= case.least_rows)
    plain = [(forms.plain,) for forms in columns if forms.is_graded]
    return [times(*pair) for pair in islice(combinations(plain, 2), room(case) // 2)]
