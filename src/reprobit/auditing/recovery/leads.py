"""Leads for the search: from a study's own keys, from the table's words, and from neighbouring models."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations, islice, product

from reprobit.auditing.recovery.data_catalogue import Catalogue
from reprobit.auditing.recovery.fingerprint import Leads
from reprobit.auditing.recovery.guess import Guess
from reprobit.auditing.recovery.omissions import named_controls, ticked
from reprobit.auditing.recovery.other_families import heading_words
from reprobit.auditing.recovery.predictors import (
    Ingredient,
    Regressand,
    Subgroup,
    TermBlock,
    Weighting,
    quoted,
    times,
)
from reprobit.design.formula import Variable, parse_formula
from reprobit.errors import InputError
from reprobit.families.links import LINKS
from reprobit.published.labels import is_per_deviation
from reprobit.published.layout.turning import EXPOSURE
from reprobit.published.printed_table import PrintedModel, PrintedTable
from reprobit.study.model import ModelSpec

_OUTCOMES = re.compile(r"(outcome|end.?point|\bdependent|event|complication)(?!( variable)?: *\w)", re.I)
"""A heading over rows that are outcomes. With a colon it names the one outcome instead."""
_RESCALED = re.compile(r"cent(e?red|ering)|scaled|\b0 ?(to|and|[-–]) ?1\b", re.I)
_RANGE = re.compile(r"(\bage[ds]? (?:from |between )?)?\b(\d{1,4}) ?(?:[-–—]+|to|and) ?(\d{2,4})\b", re.I)
_MOST_STATED = 300
"""Columns of one stated term."""


def leads_for(
    catalogue: Catalogue, table: PrintedTable, model: PrintedModel, spec: ModelSpec, found: Sequence[Guess]
) -> Leads:
    """`spec` holds what the study declares, and `found` the models of other columns, the nearest first."""
    said, declared = model.description, spec.model_fields_set
    given = {key.removeprefix("sampling_") for key in declared} & {"filter", "link", "method", "weights"}
    outcomes = [guess.outcome for guess in found]
    filters = [guess.subgroup.tests for guess in found]
    # A test for a neighbour's own gaps need not apply here.
    filters += [
        fewer for tests in filters[:1] if len(tests) > 1 for fewer in combinations(tests, len(tests) - 1)
    ]
    weightings = [(key, getattr(said, key)) for key in ("weights", "sampling_weights")]
    weightings += [guess.weighting for guess in found]
    stated: list[TermBlock] = []
    for term in said.terms:
        with suppress(InputError):
            stated += _blocks(catalogue, f"I(0) ~ {term}", spec)
    if said.filter:
        with suppress(InputError):
            filters.insert(0, (catalogue.stated(said.filter),))
    if spec.formula:
        given |= {"outcome", "terms"}
        stated = list(_blocks(catalogue, spec.formula, spec))
        outcomes = _outcomes(catalogue, parse_formula(spec.formula).outcome, spec.trials)
    if "filter" in given:
        filters = [(catalogue.stated(spec.filter),) if spec.filter else ()]
    if "weights" in given:
        weightings = [(key, getattr(spec, key) or "") for key in ("weights", "sampling_weights")]
    unlisted = (
        [] if spec.formula else [*(g.unlisted for g in found), *named_controls(catalogue, table, model)]
    )
    headings = heading_words(model)
    around = " ".join((headings, table.caption, *table.notes))
    nearest = [guess.link for guess in found[:1] if guess.outcome.family != "linear"]
    links = [spec.link] if "link" in given else [said.link, model.name.casefold(), *nearest]
    rows = {
        m.words: p for g in reversed(found) for m, p in zip(g.fingerprint.marks, g.members, strict=True) if p
    }
    corner = " ".join(row[0].text for grid in table.grids[:1] for row in grid.rows[:2] if row)
    names_outcome = bool(model.variable and _OUTCOMES.search(corner))
    if names_outcome and found:
        rows |= {f"{r.heading} {r.label}".strip(): found[0].members[-1] for r in table.term_rows(model.name)}
        same = (guess for guess in found if guess.fingerprint.marks[-1].label == model.variable)
        outcomes = [guess.outcome for guess in same]
    is_unnamed = [row.label for row in table.term_rows(model.name)] == [EXPOSURE]
    # The headings may name the outcome, a subgroup or only the model.
    words = headings if headings.startswith("I(") else f"{headings} {table.caption}"
    return Leads(
        outcome_words=said.outcome or (model.variable if names_outcome else words.strip()),
        row_words=f"{words} {' '.join(table.grids[0].texts(1))}" if names_outcome or is_unnamed else "",
        is_ticked=bool(ticked(model)) and not spec.formula,
        is_one_row=bool(model.variable),
        sample_words=f"{headings} {table.caption} {said.filter}".strip(),
        outcomes=tuple(dict.fromkeys(outcomes)),
        filters=tuple(dict.fromkeys(Subgroup(tests) for tests in filters if tests or "filter" in given)),
        ranges=tuple(Subgroup((catalogue.stated(test),), 0.5) for test in _stated_ranges(catalogue, around)),
        weightings=tuple(
            dict.fromkeys(Weighting(k, c) for k, name in weightings if (c := catalogue.own_name(name)))
        ),
        rows=rows,
        readings=frozenset(guess.fingerprint.kind for guess in found),
        stated=tuple(stated),
        unlisted=tuple(dict.fromkeys(filter(None, unlisted))),
        links=tuple(dict.fromkeys(link for link in links if link in LINKS))[:1],
        method=spec.method if "method" in given else said.method or next((g.method for g in found), ""),
        clustered=bool(spec.cluster or said.cluster or said.covariance == "cluster"),
        standardised=is_per_deviation(around) or bool(_RESCALED.search(around)),
        strata=spec.strata or said.strata,
        given=frozenset(given),
    )


def _stated_ranges(catalogue: Catalogue, words: str) -> Iterator[str]:
    """The tests for a range such as `ages 25-64` or `1990 to 2005`, of each column that it may speak of."""
    for noun, *ends in _RANGE.findall(words)[:3]:
        low, high = map(int, ends)
        for name in catalogue.mentioned("age" if noun else "year"):
            forms = catalogue.columns[name]
            if forms.least <= low < high <= forms.most and high - low < forms.most - forms.least:
                yield f"{forms.spelled} >= {low} and {forms.spelled} <= {high}"


def _pieces(catalogue: Catalogue, variable: Variable, spec: ModelSpec) -> list[Ingredient]:
    forms = catalogue.columns.get(catalogue.own_name(variable.column or ""))
    if forms is None:
        return [catalogue.stated(variable.source)]
    if forms.levels and (forms.is_text or variable.declared_factor or forms.name in spec.factors):
        return [forms.indicator(level) for level in forms.levels]
    return [forms.plain]


def _blocks(catalogue: Catalogue, formula: str, spec: ModelSpec) -> Iterator[TermBlock]:
    """The terms of a formula. Each level of a factor has a column, since any may be the reference."""
    outcome = parse_formula(formula).outcome.expression.columns
    for term in parse_formula(formula, [name for name in catalogue.columns if name not in outcome]).terms:
        columns = product(*(_pieces(catalogue, variable, spec) for variable in term))
        predictors = tuple(map(times, islice(columns, _MOST_STATED)))
        if term:
            sources = (f"C({v.source})" if v.declared_factor else v.source for v in term)
            names = (
                quoted(v.column) if v.column == v.name else s for v, s in zip(term, sources, strict=True)
            )
            yield TermBlock(":".join(names), predictors)


def _outcomes(catalogue: Catalogue, variable: Variable, trials: str | None) -> list[Regressand]:
    forms = catalogue.columns.get(catalogue.own_name(variable.column or ""))
    if trials:
        piece = catalogue.stated(f"({variable.source}) / {quoted(trials)}")
    elif forms and forms.is_binary:
        return list(forms.outcomes())
    elif forms and forms.numbers is None:  # categories, which only name the column
        piece = forms.indicator(next(iter(forms.levels), ""))
    else:
        piece = catalogue.stated(variable.source)
    return [Regressand(piece, flipped, trials, float(flipped)) for flipped in (False, True)]
