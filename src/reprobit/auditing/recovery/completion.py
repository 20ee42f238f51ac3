"""Completing a study that leaves models out, in whole or in part, and auditing the result."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from reprobit.auditing.audit_result import Audit
from reprobit.auditing.recovery.data_catalogue import Catalogue
from reprobit.auditing.recovery.extra_columns import extra_columns
from reprobit.auditing.recovery.table_search import Recovery
from reprobit.auditing.recovery_notes import with_recovery
from reprobit.auditing.study_audit import audit_table
from reprobit.auditing.variants import Data
from reprobit.blocks.parts import Parts
from reprobit.columns.cells import DEFAULT_MARKERS
from reprobit.columns.expressions import parse_expression
from reprobit.columns.frame import Frame, Labels
from reprobit.design.needs import model_columns
from reprobit.design.studies import study_data
from reprobit.errors import InputError
from reprobit.families.study_check import check_study
from reprobit.io.fetch import Mirrors
from reprobit.published.printed_table import UNNAMED, PrintedTable
from reprobit.published.study_table import for_study, model_names, table_as_printed, with_separate_rows
from reprobit.published.vocabulary import is_intercept
from reprobit.results.recovery_record import Markers, RecoveredModel, completed, with_markers
from reprobit.study.data import DataSpec
from reprobit.study.load import validated
from reprobit.study.model import ModelSpec
from reprobit.study.schema import Study

MOST_CELLS = 500_000_000
"""Of the data, which a search holds in memory."""
MOST_MODELS = 100
_MOST_SEPARATE = 40
_LOST = "The model was not recovered, which says nothing against these numbers."

Reader = Callable[[DataSpec, dict[str, str]], Parts[Frame]]
"""Reads every column under these keys, and collects the doubts about them."""


def audit_partial(study: Study, mirrors: Mirrors = ()) -> Audit:
    """The audit of a study whose models are first recovered."""
    recovery = recover_study(study, mirrors)
    whole = completed(study, recovery)
    versions = (None, *whole.versions) if whole.models else ()
    data = {name: study_data(whole, name, mirrors=mirrors) for name in versions}
    return audit_completed(whole, recovery, table_as_printed(study, mirrors), data)


def recover_study(study: Study, mirrors: Mirrors = ()) -> list[RecoveredModel]:
    """A record for each model that the study leaves to be recovered. `completed` puts them into the study."""

    def read(spec: DataSpec, doubts: dict[str, str]) -> Parts[Frame]:
        data = study_data(study.model_copy(update={"data": spec}), mirrors=mirrors, doubts=doubts)
        assert data is not None
        return data

    check_study(study)
    return recover(study, table_as_printed(study, mirrors), read)[0]


def _readings(spec: DataSpec, read: Reader) -> Iterator[tuple[Frame, Markers, dict[str, str]]]:
    """All rows in memory, what was taken for missing among text, and the doubts about columns left out.

    A text such as NA is first taken for a missing value, and then for a label.
    """
    doubts: dict[str, str] = {}
    data = read(spec, doubts)
    if (cells := sum(data.each(lambda part: len(part) * len(part.columns)))) > MOST_CELLS:
        raise InputError(
            f"Models are recovered from data of up to {MOST_CELLS:,} cells, and these have {cells:,}. "
            "Leave out columns, or declare the models in a study file."
        )
    frame = Frame.join(data.gather())
    gaps: Markers = {
        name: tuple(level for level in column.levels if level in DEFAULT_MARKERS) or DEFAULT_MARKERS
        for name in doubts
        if isinstance(column := frame.columns.get(name), Labels)
    }
    for markers in (gaps, dict.fromkeys(gaps, ("",)))[: 1 + bool(gaps)]:
        if markers:
            doubts = {}
            frame = Frame.join(read(with_markers(spec, markers), doubts).gather())
        columns = {name: column for name, column in frame.columns.items() if name not in doubts}
        yield replace(frame, columns=columns), markers, doubts


def recover(study: Study, table: PrintedTable, read: Reader) -> tuple[list[RecoveredModel], Frame]:
    """The records of the models that the study leaves open, and the data with the columns that they need."""
    table = with_separate_rows(table, study)
    names = model_names(table, study) if study.models else _new_names(table, study)
    models = dict(study.models) or {name: validated(ModelSpec, {}) for name in names.values()}
    names = {column: name for column, name in names.items() if name in models and models[name].is_partial}
    if len(names) > MOST_MODELS:
        raise InputError(f"Up to {MOST_MODELS} models are recovered at once, and the table has {len(names)}.")
    if unprinted := [name for name, spec in models.items() if spec.is_partial and name not in names.values()]:
        raise InputError(f"{study.file}: models.{unprinted[0]}: the table has no column to recover it from.")
    tried = []
    for frame, markers, doubts in _readings(study.data_spec(), read):
        found, frame, derive = _searched(study, table, models, names, frame)
        note = f" Left out of the search: {' '.join(list(doubts.values())[:3])}" * bool(doubts)
        found = [
            _with_needs(r, derive, markers) if r.recovered else replace(r, failure=r.failure + note)
            for r in found
        ]
        if all(record.recovered for record in found):
            return found, frame
        tried.append((found, frame))
    return max(tried, key=lambda each: sum(record.recovered for record in each[0]))


def _searched(
    study: Study, table: PrintedTable, models: dict[str, ModelSpec], names: dict[str, str], frame: Frame
) -> tuple[list[RecoveredModel], Frame, dict[str, str]]:
    """The records of the columns that `names` pairs with `models`, the data, and its new columns."""
    frame, derive = _derived(frame, (pair for model in table.models for pair in model.description.derive))
    catalogue = Catalogue(frame, frame.codebook.labels)
    if extra := extra_columns(catalogue, dict.fromkeys(cell.label for cell in table.cells)):
        frame, more = _derived(frame, ((name, source) for name, source, _ in extra))
        derive |= more
        catalogue = Catalogue(frame, {**{name: label for name, _, label in extra}, **catalogue.titles})
    reading = study.data_spec().model_copy(update={"derive": study.data_spec().derive | derive})
    opened = study.model_copy(update={"models": models, "data": reading})
    recovery = Recovery(opened, table, catalogue, {None: Parts.of(frame.blocks())})
    found = recovery.run(names)
    if not study.models:
        found = [each for record in found for each in _row_by_row(recovery, record) or [record]]
    return found, frame, derive


def _derived(frame: Frame, sources: Iterable[tuple[str, str]]) -> tuple[Frame, dict[str, str]]:
    """The data with those of these columns that are new and can be made, and the sources of those."""
    derive = {}
    for name, text in sources:
        with suppress(InputError):
            if name not in frame.columns:
                frame, derive[name] = frame.assign({name: parse_expression(text)(frame)}), text
    return frame, derive


def _row_by_row(recovery: Recovery, record: RecoveredModel) -> list[RecoveredModel]:
    """The records of a lost column's rows as models of their own. Empty unless most of those are found."""
    study, table = recovery.study, recovery.table
    rows = table.term_rows(record.column)
    is_whole = table.summaries(record.column).keys() - {"n"} or any(is_intercept(row.label) for row in rows)
    # Only tables of odds ratios are set out so.
    is_whole = is_whole or all(cell.statistic.family != "odds_ratio" for row in rows for cell in row.cells)
    if record.recovered or is_whole or not 1 < len(rows) <= _MOST_SEPARATE or study.published is None:
        return []
    study = study.model_copy(
        update={"published": study.published.model_copy(update={"separate": (record.column,)})}
    )
    split, columns = with_separate_rows(table, study), {model.name for model in table.models}
    names = {column: name for column, name in _new_names(split, study).items() if column not in columns}
    study = study.model_copy(update={"models": dict.fromkeys(names.values(), validated(ModelSpec, {}))})
    found = replace(recovery, study=study, table=split).run(names, is_brief=True)
    return [replace(r, row_of=record.column) for r in found] * (
        2 * sum(r.recovered for r in found) > len(found)
    )


def _new_names(table: PrintedTable, study: Study) -> dict[str, str]:
    """For each printed column, a name that a file can have."""
    names: dict[str, str] = {}
    for model in table.models:
        name = " ".join(re.findall(r"[^\W_]+", model.name))[:60].strip()
        name = (
            "main" if model.name == UNNAMED else f"model {name}".strip() if not name[:1].isalpha() else name
        )
        taken = {other.casefold() for other in names.values()}
        if study.published and model.name not in study.published.unchecked and not model.description.foreign:
            names[model.name] = f"{name} {len(names) + 1}" if name.casefold() in taken else name
    return names


def _with_needs(record: RecoveredModel, derive: dict[str, str], markers: Markers) -> RecoveredModel:
    spec = validated(ModelSpec, dict(record.keys))
    needed = set(model_columns(spec) or (*derive, *markers))
    for name in reversed(derive):
        needed |= set(parse_expression(derive[name]).columns) if name in needed else set()
    used = {name: text for name, text in derive.items() if name in needed}
    return replace(record, derive=used, missing={name: markers[name] for name in markers if name in needed})


def audit_completed(
    study: Study, recovery: Sequence[RecoveredModel], table: PrintedTable, data: Data
) -> Audit:
    """The ordinary audit of a completed study, with the records of its recovery. `table` is as printed."""
    lost = {record.column: record for record in recovery if not record.recovered}
    table = for_study(table, study)
    names = {column: record.model for column, record in lost.items()}
    cells = [
        replace(cell, model=names[cell.model], reason=_LOST) if cell.model in lost else cell
        for cell in table.cells
    ]
    models = tuple(replace(model, name=names.get(model.name, model.name)) for model in table.models)
    record = audit_table(study, replace(table, cells=cells, models=models), data or {None: None}).record
    return Audit(with_recovery(record, recovery))
