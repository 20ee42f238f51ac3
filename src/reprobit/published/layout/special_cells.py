"""The cells that are not what their headings say, by a note, a remark or a program's habit."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from reprobit.published.grid import Grid, GridCell
from reprobit.published.layout.entries import entry_of
from reprobit.published.layout.third_numbers import implied_z
from reprobit.published.printed_table import Cell, PrintedModel
from reprobit.published.vocabulary import is_ancillary, is_bounded, is_intercept

_CLEAR_Z = 2.6
_MARK_AFTER_NUMBER = re.compile(r"(?<=[\d)\]]) ?\^?(\*+|[†‡§¶#]+|[a-h])(?![\w+−-])")
_OTHER_EFFECTS = re.compile(r"At (?:median|zero|all)|Method (?:ey[de]x|dyex)")
_SIMPLE_TESTS = re.compile(r"\bp\b[^.;]{0,60}(?:fisher|pearson|(?:chi.squared?|χ\^?[2²]) test)", re.I)


def with_exceptions(
    cells: list[Cell], models: Sequence[PrintedModel], program: str, notes: str
) -> list[Cell]:
    """The cells, with each exception as what it is, or unchecked."""
    if program and re.search("profile.likelihood", notes, re.I):
        cells = [cell.profiled() for cell in cells]
    # Nobody prints a variance as an odds ratio, and Stata no cut either.
    is_plain = (lambda label: is_bounded(label) or is_ancillary(label)) if program == "stata" else is_bounded
    cells = [
        c.read_as("coefficient") if c.statistic.family == "odds_ratio" and is_plain(c.label) else c
        for c in cells
    ]
    if any(_OTHER_EFFECTS.fullmatch(" ".join(remark)) for model in models for remark in model.remarks):
        cells = [cell.unchecked("reprobit computes slopes on average and at the means.") for cell in cells]
    if _SIMPLE_TESTS.search(notes):
        crude, reason = (
            {m.name for m in models if m.variable},
            "The notes say that it is from a simpler test.",
        )
        cells = [c.unchecked(reason) if c.model in crude and c.statistic.role == "p" else c for c in cells]
    return cells


def with_unstarred_intercepts(cells: list[Cell]) -> list[Cell]:
    """The cells, with the absent stars of intercepts unchecked where the authors evidently give them none."""
    own = [cell for cell in cells if is_intercept(cell.label)]
    estimates = {(c.model, c.row): c.printed.number for c in own if c.statistic.name == "estimate"}
    is_clear = any(
        implied_z(estimates[c.model, c.row], c.printed.number, c.statistic.name) > _CLEAR_Z
        for c in own
        if c.statistic.name in ("se", "z", "p") and (c.model, c.row) in estimates
    )
    if not is_clear or any(cell.printed.is_stars and cell.printed.number for cell in own):
        return cells
    reason = "The table gives no intercept any stars."
    return [replace(c, reason=reason) if c.printed.is_stars and is_intercept(c.label) else c for c in cells]


def with_stars_for(legend: Mapping[str, tuple[str, float]], grid: Grid) -> Grid:
    """The grid with stars in place of the legend's own marks."""

    def starred(cell: GridCell) -> GridCell:
        text = _MARK_AFTER_NUMBER.sub(lambda m: legend[m[1]][0] if m[1] in legend else m[0], cell.text)
        return replace(cell, text=text) if entry_of(text).kind == "numbers" else cell

    return replace(grid, rows=tuple(tuple(map(starred, row)) for row in grid.rows))
