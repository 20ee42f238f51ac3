"""The authors' mistakes that the printed numbers suggest. Each is then tried like any other change."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from statistics import median

import numpy as np

from reprobit.auditing.changes import Change
from reprobit.auditing.departures import Recoding
from reprobit.auditing.proof import Account
from reprobit.auditing.variants import Bench
from reprobit.columns.frame import Frame, Labels, as_numbers
from reprobit.design.coding import term_name
from reprobit.design.formula import Variable
from reprobit.published.labels import Target
from reprobit.published.vocabulary import ROLES
from reprobit.words import series

_POWERS_OF_TEN = tuple(10.0**power for power in range(1, 10))
_CONVERSIONS = (2, 5, 7, 12, 24, 52, 60, 365, 365.25, 2.54, 2.20462, 1.609344)
"""Steps of two and five, the calendar and the clock, inches, pounds and miles."""
_MOST_OMITTED = 8
_LOGARITHMS = {"log": math.e, "ln": math.e, "log10": 10, "log2": 2}
_NUMBER_ROLES = ("estimate", "se", "z", "abs_z", "chi2", "p", "ci_low", "ci_high")


def recodings(bench: Bench, account: Account) -> list[list[Change]]:
    """Other units or directions of the variables whose rows miss: all of them at once, then each alone."""
    done = {change.value.column for change in account.variant if change.key == "recoded"}
    variables = {v.name: v for v in bench.design.variables if len(v.expression.columns) == 1}
    found: dict[str, list[Change]] = {}
    for at, target in _missed_estimates(bench, account):
        variable = variables.get(next(iter(target.atoms))[0]) if len(target.atoms) == 1 else None
        if variable and (column := variable.expression.columns[0]) not in done and not found.get(column):
            found[column] = list(_recodings_of(bench, account, at, variable))[:3]
    options = [[changes[0] for changes in found.values() if changes]]
    options += [[change] for changes in found.values() for change in changes]
    return [option for option in options + _centrings(bench, account, done) if option]


def _missed_estimates(bench: Bench, account: Account) -> list[tuple[int, Target]]:
    return [
        (at, target)
        for at in account.misses
        if (target := bench.targets[at]) and target.point is None
        if account.roles[at] == "estimate" and account.units(at) > 1.5
    ]


def _recodings_of(bench: Bench, account: Account, at: int, variable: Variable) -> Iterator[Change]:
    cell, value, column = account.cells[at], account.values[at].number, variable.expression.columns[0]
    about, rivals = cell.statistic.about, len(bench.design.variables)

    def fits(factor: float) -> bool:
        """Whether the row would print like this, or nearly, with the variable multiplied by the factor."""
        with np.errstate(all="ignore"):
            due = np.power(value, 1 / factor) if about and about.null == 1 else value / factor
        null = (about and about.null) or 0
        return bool(cell.printed.distance(due) < cell.printed.tolerance + 0.03 * abs(due - null))

    if (factor := bench.design.factors.get(variable.name)) is not None:
        if len(factor.levels) == 2 and variable.column and fits(-1):
            turned = Recoding(
                column, scale=-1, shift=sum(v or 0 for v in factor.values), swapped=factor.levels
            )
            yield Change("recoded", turned, "reversed-coding", f"{column} coded the other way round", rivals)
    elif base := _LOGARITHMS.get(variable.expression.function or ""):
        for name, other in (("e", math.e), ("10", 10), ("2", 2)):
            if other != base and fits(power := math.log(base, other)):
                text = f"the logarithm of {column} to base {name}"
                yield Change("recoded", Recoding(column, power=power), "units", text, 2 * rivals)
    elif variable.column:
        for factor_, recoding, text, open_ in _linear_recodings(bench, column):
            if abs(factor_ - 1) > 0.15 and fits(factor_):
                cause = "units" if factor_ > 0 else "reversed-coding"
                yield Change("recoded", recoding, cause, f"{column} {text}", open_ * rivals)


def _linear_recodings(bench: Bench, column: str) -> Iterator[tuple[float, Recoding, str, int]]:
    """The factor, the recoding, its description, and the number of its kind."""
    mean, sd, low, high, rows = _moments(bench, column)
    yield -1, Recoding(column, -1, low + high), f"coded the other way round ({low + high:g} - {column})", 1
    for sizes in (_POWERS_OF_TEN, _CONVERSIONS):
        for size in sizes:
            yield 1 / size, Recoding(column, 1 / size), f"divided by {size:,.10g}", len(sizes)
            yield size, Recoding(column, size), f"multiplied by {size:,.10g}", len(sizes)
    spreads = {
        "standardised": (mean, sd),
        "divided by its standard deviation": (0, sd),
        "standardised, with N as the divisor of its variance": (mean, sd * math.sqrt(1 - 1 / rows)),
        "centred and divided by two standard deviations": (mean, 2 * sd),
        "scaled to run from 0 to 1": (low, high - low),
    }
    for text, (centre, spread) in spreads.items() if sd else ():
        yield 1 / spread, Recoding(column, 1 / spread, -centre / spread), text, len(spreads)


def _centrings(bench: Bench, account: Account, done: set[str]) -> list[list[Change]]:
    """Centring moves the intercept, and leaves most slopes as they are."""
    missed = [target for _, target in _missed_estimates(bench, account)]
    exact = sum(account.roles[at] == "estimate" for at in account.exact)
    if all(target.atoms for target in missed) or exact < len(missed) or len(bench.design.variables) > 20:
        return []
    columns = [v.column for v in bench.design.variables if v.column and v.name not in bench.design.factors]
    moments = {column: _moments(bench, column) for column in columns if column not in done}
    centred = [
        Change("recoded", Recoding(column, shift=-mean), "units", f"{column} centred", len(columns))
        for column, (mean, _, low, high, _) in moments.items()
        if (low, high) != (0, 1)
    ]
    return [centred, *([change] for change in centred)]


def _moments(bench: Bench, column: str) -> tuple[float, float, float, float, int]:
    """The mean, the standard deviation, the extremes and the number of the rows used."""
    values = np.concatenate(list(bench.declared.sample.frames.each(partial(_numbers, column))))
    mean, sd, low, high = map(float, (values.mean(), values.std(ddof=1), values.min(), values.max()))
    return mean, sd, low, high, len(values)


def _numbers(column: str, frame: Frame) -> np.ndarray:
    return as_numbers(frame[column], column, frame.rows)


def labelled_numbers(bench: Bench, _: Account) -> list[list[Change]]:
    """Columns with value labels as numbers, where the table has one estimate for the whole of each."""
    whole = {
        name
        for cell, target in zip(bench.cells, bench.targets, strict=True)
        if target and cell.statistic.role == "estimate"
        for name, level in target.atoms
        if level is None and name in bench.design.factors
    }
    columns = [v.column for v in bench.design.variables if v.name in whole and v.column == v.name]
    frame = bench.declared.sample.frames.first() if columns else None
    changes = [
        Change("recoded", Recoding(column), "coding", f"{column} as a number", bench.habit("labels"))
        for column in columns
        if frame and isinstance(labels := frame[column], Labels) and labels.values
    ]
    return [changes] if changes else []


def omissions(bench: Bench, _: Account) -> list[list[Change]]:
    """The model without its weights, its filter, its offset, or one of the terms that are not printed."""
    spec, terms = bench.spec, bench.design.terms
    printed = bench.printed_variables
    keys = {"weights": spec.weights or spec.sampling_weights, "filter": spec.filter, "offset": spec.offset}
    parts = {key: f"no {key}" for key, value in keys.items() if value}
    unprinted = [term for term in terms if term and printed.isdisjoint(v.name for v in term)]
    if len(unprinted) <= _MOST_OMITTED and spec.family not in ("choice", "bivariate", "natural_rate"):
        parts |= {name: f"{name} left out" for name in map(term_name, unprinted)}
    return [[Change("omitted", part, "left-out", text)] for part, text in parts.items()]


def moved_rows(bench: Bench, account: Account) -> list[list[Change]]:
    """The rows whose printed estimate is that of another printed row."""
    missed, moves = _missed_estimates(bench, account), {}
    for at, target in missed if len(missed) < 200 else ():
        cell = account.cells[at]
        rivals = [(o, t) for o, t in missed if t != target and account.cells[o].statistic == cell.statistic]
        gaps = {t: cell.printed.distance(account.values[o].number) for o, t in rivals}
        if near := [t for t, gap in gaps.items() if gap < cell.printed.unit]:
            moves[target] = min(near, key=gaps.__getitem__)
    if len(moves) < 2 or set(moves) != set(moves.values()):
        return []
    name = bench.labels.name
    text = series(
        [f"the numbers of {name(source)} in the row of {name(row)}" for row, source in moves.items()], 4
    )
    rivals_ = math.perm(len(set(bench.targets)), min(len(moves), 8))
    return [[Change("rows", tuple(moves.items()), "swapped-rows", text, rivals_)]]


def other_statistics(bench: Bench, account: Account) -> list[list[Change]]:
    """The columns whose numbers lie far from their own statistic, and near another one of the same rows."""
    columns: dict[str, list[int]] = {}
    for at, cell in enumerate(account.cells):
        if cell.statistic.role in _NUMBER_ROLES and cell.printed.is_plain:
            columns.setdefault(cell.statistic.name, []).append(at)
    moves, unnamed = {}, True
    for name, column in columns.items():
        first = account.cells[column[0]]
        signed = any(account.cells[at].printed.number < 0 for at in column)
        turned = [at for at in column if account.values[at].number < 0 and _gap(account, at, "abs_z") < 0.01]
        if first.statistic.role == "z" and not signed and len(turned) > 1:
            moves[name] = "z", "abs_z"  # journals often print these without saying so
        if name in moves or 2 * sum(at in account.exact for at in column) >= len(column):
            continue
        gaps = {role: median(_gap(account, at, role) for at in column) for role in _NUMBER_ROLES}
        role = min((role for role in gaps if not (signed and role == "abs_z")), key=gaps.__getitem__)
        if role == "z" and not signed and any(account.values[at].row.z < 0 for at in column):
            role = "abs_z"
        if gaps[role] < min(0.2, gaps[first.statistic.role] / 3):
            moves[name] = first.statistic.role, role
            unnamed &= role in first.other_roles
    if not moves:
        return []
    mutual = {stated for stated, _ in moves.values()} == {role for _, role in moves.values()}
    cause = "unnamed-statistic" if unnamed else "swapped-columns" if mutual else "mislabelled"
    text = series(f"{ROLES[role][0]} in the place of {ROLES[stated][0]}" for stated, role in moves.values())
    roles = tuple((name, role) for name, (_, role) in moves.items())
    return [[Change("roles", roles, cause, text, len(_NUMBER_ROLES) ** len(moves))]]


def _gap(account: Account, at: int, role: str) -> float:
    printed, value = account.cells[at].printed, getattr(account.values[at].row, role)
    gap = max(printed.distance(value) - printed.tolerance, 0) / max(abs(printed.number), printed.unit)
    return gap if math.isfinite(gap) else math.inf
