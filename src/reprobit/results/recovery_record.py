"""The record of a model that was recovered from its printed numbers, or was not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from reprobit.results.conversion import Number
from reprobit.study.data import DataSpec
from reprobit.study.load import validated
from reprobit.study.model import ModelSpec
from reprobit.study.schema import Study
from reprobit.words import counted, series

BASES = {
    "study": "given by the study",
    "table": "named by the table",
    "neighbour": "as in another column",
    "numbers": "found from the numbers",
}
"""What can point to a part of a model, in words."""

_PARTS = {
    "outcome": "the outcome",
    "link": "the link",
    "sample": "the sample",
    "weights": "the weights",
    "errors": "the kind of error",
    "unprinted": "the unprinted terms",
    "numbers": "the kind of number",
    "program": "the program",
}
_LISTED = 4


class RecoveredPart(NamedTuple):
    part: str
    """A key of `_PARTS`, such as `outcome`, or the label of a row."""
    value: str
    basis: str
    """What pointed to it first: a key of `BASES`. The numbers confirm every part."""


Markers = Mapping[str, Sequence[str]]
"""By column, the texts of missing cells. Only "" means that every other text is a label."""


@dataclass(frozen=True)
class RecoveredModel:
    model: str
    column: str
    """The name that the table gives the model."""
    recovered: bool
    """If not, the other fields describe the nearest model, if there is one."""
    formula: str = ""
    summary: str = ""
    """The link, the sample and the errors, in a line."""
    keys: Mapping[str, Any] = field(default_factory=dict)
    """The model's entry in a study file."""
    derive: Mapping[str, str] = field(default_factory=dict)
    """The columns that it needs from the table's own commands."""
    missing: Markers = field(default_factory=dict)
    """For the columns with a text such as NA, what it takes for a missing value."""
    terms: Mapping[str, str] = field(default_factory=dict)
    """The labels that need an entry under `terms`."""
    unchecked: Sequence[str] = ()
    """The labels of rows that are no terms, such as predictions at points that only a study can give."""
    parts: Sequence[RecoveredPart] = ()
    rows: Sequence[RecoveredPart] = ()
    evidence: Number = 0.0
    """Minus the decimal logarithm of the chance that an unrelated model reproduces as many digits."""
    alternatives: Number = 0.0
    """The decimal logarithm of the number of models that were as likely beforehand."""
    rivals: Sequence[str] = ()
    """Sentences on other models that reproduce the table too."""
    conflicts: Sequence[str] = ()
    """Sentences on where the table's words say one thing and its numbers prove another."""
    failure: str = ""
    """Why the model counts as not recovered."""
    row_of: str = ""
    """The printed column, if each of its rows proved to be a model and this is one."""

    def explanation(self) -> list[str]:
        """Sentences on how the model was established, or on why it was not."""
        if not self.recovered:
            return [self.failure]
        sentences = []
        for basis, words in BASES.items():
            parts = [_PARTS[part.part] for part in self.parts if part.basis == basis]
            rows = [row for row in self.rows if row.basis == basis]
            pairs = [f"{row.part!r} as {row.value}" for row in rows]
            every = "every row" if len(rows) == len(self.rows) > 1 else counted(len(rows), "row")
            parts += [] if not rows else pairs if basis == "numbers" and len(rows) <= _LISTED else [every]
            sentences += [f"{words.capitalize()}: {series(parts, 20)}."] if parts else []
        proof = (
            f"Proof: {self.evidence:.0f} digits reproduced, against {self.alternatives:.0f} for the search."
        )
        return [*sentences, proof]


def recovery_sentence(recovery: Sequence[RecoveredModel]) -> str:
    """How many of the models were recovered, and whether the table's words are at odds with them."""
    found = sum(record.recovered for record in recovery)
    if len(recovery) <= 1:
        sentence = f"The model is {'not ' * (not found)}recovered" * len(recovery)
    elif found == len(recovery):
        sentence = f"{'Both' if found == 2 else f'All {found}'} models are recovered"
    else:
        sentence = f"{found or 'None'} of {len(recovery)} models {'are' if found > 1 else 'is'} recovered"
    conflicts = sum(len(record.conflicts) for record in recovery)
    odds = f", and the numbers contradict the table's words in {counted(conflicts, 'place')}" * bool(
        conflicts
    )
    return sentence and f"{sentence}{odds}."


def with_markers(spec: DataSpec, markers: Markers) -> DataSpec:
    """The keys under which these cells are missing, in the columns for which none are declared."""
    declared = {name: texts for name, texts in spec.missing_by_column.items() if texts}
    missing = {name: tuple(texts) for name, texts in markers.items()} | declared
    return spec.model_copy(update={"missing": missing}) if markers else spec


def completed(study: Study, recovery: Sequence[RecoveredModel]) -> Study:
    """The study with the recovered models written out. The columns of the others are left unchecked."""
    assert study.published is not None
    found = {record.model: record for record in recovery if record.recovered}
    declared = {name: spec for name, spec in study.models.items() if not spec.is_partial}
    models = declared | {name: validated(ModelSpec, dict(record.keys)) for name, record in found.items()}
    meanings: dict[str, set[str]] = {}
    for label, term in (pair for record in found.values() for pair in record.terms.items()):
        meanings.setdefault(label, set()).add(term)
    # A label with two meanings is left to each model's own numbers.
    terms = {label: min(each) for label, each in meanings.items() if len(each) == 1}
    lost = {record.model: record.column for record in recovery if not record.recovered}
    pairs = {heading: name for heading, name in study.published.models.items() if name not in lost}
    pairs |= {r.column: name for name, r in found.items() if r.column != name and len(recovery) > 1}
    unchecked = (
        *study.published.unchecked,
        *lost.values(),
        *dict.fromkeys(label for r in found.values() for label in r.unchecked),
    )
    separate = tuple(dict.fromkeys([*study.published.separate, *(r.row_of for r in recovery if r.row_of)]))
    derive = study.data_spec().derive | {k: v for record in found.values() for k, v in record.derive.items()}
    markers = {name: texts for record in found.values() for name, texts in record.missing.items()}
    return study.model_copy(
        update={
            "models": {name: models[name] for name in study.models or models if name in models},
            "terms": terms | study.terms,
            "data": with_markers(study.data_spec(), markers).model_copy(update={"derive": derive}),
            "published": study.published.model_copy(
                update={"models": pairs, "unchecked": unchecked, "separate": separate}
            ),
            "claims": tuple(claim for claim in study.claims if lost.keys().isdisjoint(claim.models)),
        }
    )
