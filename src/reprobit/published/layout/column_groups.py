"""Which columns of a block make one model."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise

from reprobit.published.layout.columns import (
    BESIDE_ESTIMATES,
    HeadedColumn,
    is_aside,
    named_columns,
    spots_below,
)
from reprobit.published.layout.lines import HeadedBlock
from reprobit.published.vocabulary import TESTS, summary_named, unknown_statistic

_FINAL = re.compile(r"adj|multi|model|final|full|aOR|^$", re.I)
"""Heads a model that alone may have its p values printed."""


@dataclass
class Group:
    """The columns of one model."""

    columns: list[HeadedColumn] = field(default_factory=list)
    words: list[str] = field(default_factory=list)

    @property
    def headings(self) -> tuple[str, ...]:
        """The words that name the model, from the top down."""
        return tuple(dict.fromkeys(filter(None, self.words)))

    @property
    def has_estimates(self) -> bool:
        """Whether any column may hold the main number of a row."""
        return any(not c.statistics or c.role == "estimate" for c in self.columns)


def model_groups(block: HeadedBlock, start: int, is_model: Callable[[str], bool]) -> list[Group]:
    """The columns from `start` on that hold numbers or stars, gathered by model."""
    groups: list[Group] = []
    early: tuple[str, ...] = ()
    columns = named_columns(block, start, is_model)
    size = _period(columns)
    for at, column in enumerate(columns):
        if not groups or (not at % size if size else _starts_model(column, groups[-1], block)):
            groups.append(Group(words=list(early) or [""] * len(column.words)))
        group = groups[-1]
        # A heading that is centred badly may begin over the last column of the model before.
        early = tuple(new if new != old else "" for new, old in zip(column.words, group.words, strict=True))
        early *= bool(group.columns and column.role in BESIDE_ESTIMATES and _is_renamed(column, group))
        group.columns.append(column)
        group.words = [old or new for old, new in zip(group.words, column.words, strict=True)]
    for group in groups:
        _keep_plainest(group)
    for before, group in pairwise(groups):
        _inherit_headings(group, before, block)
    models = [group for group in groups if group.has_estimates] or groups[:1]
    for group in groups:  # counts and means that stand beside the models
        if group not in models:
            owner = next((m for m in reversed(models) if m.columns[0].at < group.columns[0].at), models[0])
            owner.columns = sorted(owner.columns + group.columns, key=lambda column: column.at)
    if len(models) > 1 and _compares(last := models[-1].columns[-1], models):
        models[-1].columns[-1] = replace(last, statistics=(unknown_statistic(last.text.strip()),))
    return models


def _period(columns: list[HeadedColumn]) -> int:
    """How many columns each model has, if all have the same statistics, however their names are centred."""
    names = [column.statistics for column in columns]
    size, models = len(set(names)), len({column.words for column in columns})
    return size * (all(names) and models > 1 and names == names[:size] * models)


def _keep_plainest(group: Group) -> None:
    """Of two errors, tests or intervals of one estimate, such as `p` and `Adjusted p`, one is unchecked."""
    for at, (one, other) in enumerate(pairwise(group.columns)):
        if (
            one.role in ("se", "p", "interval")
            and one.statistics == other.statistics
            and one.text != other.text
        ):
            odd = max((other, one), key=lambda column: ("95" not in column.text, len(column.text)))
            group.columns[at + (odd is other)] = replace(
                odd, statistics=(unknown_statistic(odd.text.strip()),)
            )


def _compares(column: HeadedColumn, models: list[Group]) -> bool:
    """Whether the last column is a test between samples: it is under no model's heading, and only once."""
    roles = [other.role for model in models for other in model.columns]
    is_final = _FINAL.search(" ".join(models[-1].headings))
    return column.role in TESTS and roles.count(column.role) == 1 and not (any(column.words) or is_final)


def _inherit_headings(group: Group, before: Group, block: HeadedBlock) -> None:
    """In a file without spans, a heading over several models stands above the first of them."""
    for at, line in enumerate(block.top[:-1]):
        if group.words[at] and group.words[at] != before.words[at]:
            return
        if not any(spot.covered for spot in line.spots):
            group.words[at] = before.words[at]


def _is_renamed(column: HeadedColumn, group: Group) -> bool:
    return any(new and old and new != old for new, old in zip(column.words, group.words, strict=True))


def _starts_model(column: HeadedColumn, group: Group, block: HeadedBlock) -> bool:
    renamed = _is_renamed(column, group)
    if column.role in BESIDE_ESTIMATES and group.has_estimates:
        return renamed and any(other.statistics == column.statistics for other in group.columns)
    if column.statistics:
        if column.role != "estimate":
            return renamed or (column.role == "df" and any(c.role == "df" for c in group.columns))
        families = [c.statistics[0].family if c.statistics else "coefficient" for c in _estimates(group)]
        named_anew = families and any(
            new and not old for new, old in zip(column.words, group.words, strict=True)
        )
        return renamed or bool(named_anew) or column.statistics[0].family in families
    if is_aside(block, column.at):
        return False
    if renamed or not group.has_estimates:
        return renamed
    # Under one heading, bare errors differ from a second model in having nothing beneath them.
    own_heading = bool(block.top) and bool(block.top[-1].spots[column.at].text)
    beneath = any(
        line.spots[column.at].has_numbers and (not line.spots[0].text or summary_named(line.spots[0].text))
        for line in block.body
    )
    bracketed = any(len(spot.entry.parts) > 1 for spot in spots_below(block, column.at))
    return own_heading or bracketed or (beneath and not group.columns[-1].statistics) or not block.top


def _estimates(group: Group) -> list[HeadedColumn]:
    return [c for at, c in enumerate(group.columns) if c.role == "estimate" or not (at or c.statistics)]
