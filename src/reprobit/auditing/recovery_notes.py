"""What an audit says about recovered models, also when it is that of the study which a recovery saved."""

from collections.abc import Sequence
from dataclasses import replace

from reprobit.errors import InputError
from reprobit.results.audit_record import AuditFinding, AuditRecord
from reprobit.results.conversion import read_record
from reprobit.results.recovery_record import RecoveredModel, recovery_sentence
from reprobit.study.load import validated
from reprobit.study.model import ModelSpec
from reprobit.study.schema import Study

SAVED = "recovered.json"
_REQUEST = "Say which model was meant, and correct the words or the numbers."


def with_recovery(audit: AuditRecord, recovery: Sequence[RecoveredModel]) -> AuditRecord:
    """The audit with these records, and with their conflicts of words and numbers as its first findings."""
    conflicts = [
        AuditFinding("warning", "wording", None, name, [], f"{name}: words against numbers", text, _REQUEST)
        for name, texts in ((record.model, record.conflicts) for record in recovery)
        for text in texts
    ]
    sentence = f"{recovery_sentence(recovery)} {audit.sentence}".strip()
    return replace(
        audit,
        recovery=list(recovery),
        sentence=sentence,
        findings=conflicts + audit.findings,
        accounted_for=audit.accounted_for and all(record.recovered for record in recovery),
    )


def saved_recovery(study: Study) -> list[RecoveredModel]:
    """The records that were saved with the study, for the models that nobody has changed since."""
    if study.published is None or not (study.folder / SAVED).is_file():
        return []
    try:
        records = read_record(dict[str, list[RecoveredModel]], study.resolve(SAVED, SAVED))["models"]
    except (ValueError, KeyError):
        raise InputError(f"{study.folder / SAVED} is not what `reprobit audit` wrote. Delete it.") from None
    return [
        record
        for record in records
        if (
            study.models.get(record.model) == validated(ModelSpec, dict(record.keys))
            and all(study.terms.get(label, term) == term for label, term in record.terms.items())
            if record.recovered
            else record.column in study.published.unchecked
        )
    ]
