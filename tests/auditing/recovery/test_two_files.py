"""The command and the Python call with a table and data, the study that they save, and partial studies."""

import json

import pytest
import yaml
from recovery_cases import fitted, journal
from support import ROOT, SHARED, needs_shared

import reprobit
from reprobit.cli import main

pytestmark = pytest.mark.usefixtures("small_budget")

BASE = "voted ~ age + trust + female + school"


def verdicts(audit):
    return [(cell.label, cell.statistic, cell.verdict, cell.cause) for cell in audit.record.cells]


@pytest.fixture
def files(tmp_path, data, monkeypatch):
    """A table of a clustered subgroup model with a factor, and the data, in the working folder."""
    rows = data.query("urban == 1")
    fit = fitted(f"{BASE} + region", rows, "probit", cov_type="cluster", cov_kwds={"groups": rows.town})
    (tmp_path / "table.csv").write_text(journal(fit))
    data.to_csv(tmp_path / "data.csv", index=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_command_says_what_was_found(files, capsys):
    assert main(["audit", "table.csv", "--data", "data.csv"]) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert "voted ~ region + age + trust + female + school" in text
    assert "rows where urban == 1; errors clustered by town" in text
    assert "Found from the numbers: the outcome, the link" in text


def test_a_saved_study_gives_the_same_verdicts(files, capsys):
    assert main(["audit", "table.csv", "--data", "data.csv", "--save", "saved", "--json"]) == 0
    first, again = json.loads(capsys.readouterr().out), reprobit.audit("saved").to_dict()
    assert (again["cells"], again["recovery"]) == (first["cells"], first["recovery"])
    text = (files / "saved/study.yaml").read_text()
    assert "cluster: town  # found from the numbers" in text
    (files / "saved/study.yaml").write_text(text.replace("cluster: town", "cluster: year"))
    corrected = reprobit.audit("saved")
    assert (corrected.record.recovery, corrected.accounted_for) == ([], False)


def test_a_saved_study_keeps_a_lost_column_unchecked(audit, data, tmp_path):
    first = audit(
        journal(fitted(BASE, data), fitted(BASE, data.sample(frac=1, replace=True, random_state=2)))
    )
    first.save(tmp_path / "saved")
    again = reprobit.audit(tmp_path / "saved")
    assert (verdicts(again), again.accounted_for) == (verdicts(first), False)
    assert "model 2 was not recovered" in (tmp_path / "saved/study.yaml").read_text()


def test_data_in_memory_with_odd_names_are_saved_too(tmp_path, data):
    odd = data.rename(columns={"trust": "trust: in #1", "age": "in"}).replace(
        {"north": "N/A", "west": "it's"}
    )
    (tmp_path / "table.csv").write_text(journal(fitted(f"{BASE} + region", data)))
    first = reprobit.audit(tmp_path / "table.csv", odd)
    first.save(tmp_path / "saved")
    assert first.accounted_for
    assert verdicts(reprobit.audit(tmp_path / "saved")) == verdicts(first)


@pytest.mark.parametrize("is_label", [True, False])
def test_na_may_be_a_label_or_a_missing_value(audit, data, tmp_path, is_label):
    rows = data if is_label else data.query("region != 'west'")
    first = audit(journal(fitted(f"{BASE} + region", rows)), data.replace({"west": "NA"}))
    first.save(tmp_path / "saved")
    assert first.accounted_for
    assert verdicts(reprobit.audit(tmp_path / "saved")) == verdicts(first)


def test_gaps_in_text_as_r_writes_them(audit, data, tmp_path):
    gappy = data.assign(
        member=data.member.mask(data.index % 17 == 0), region=data.region.mask(data.index % 23 == 0)
    )
    fit = fitted(
        "I(1 * (member == 'yes')) ~ trust + owner + region", gappy.dropna(subset=["member", "region"])
    )
    first = audit(journal(fit), gappy.fillna({"member": "NA", "region": "NA"}))
    (model,) = first.record.recovery
    assert first.accounted_for and model.formula == "member ~ region + trust + owner"
    assert "filter" not in model.keys
    first.save(tmp_path / "saved")
    assert verdicts(reprobit.audit(tmp_path / "saved")) == verdicts(first)


def test_saving_overwrites_no_study(files, capsys):
    (files / "study.yaml").write_text("title: mine")
    assert main(["audit", "table.csv", "--data", "data.csv", "--save", "."]) == 2
    assert "already exists" in capsys.readouterr().err
    assert (files / "study.yaml").read_text() == "title: mine"


def test_saving_overwrites_no_input(files):
    text = (files / "table.csv").rename(files / "cells.csv").read_text()
    assert main(["audit", "cells.csv", "--data", "data.csv", "--save", "."]) == 2
    with pytest.raises(reprobit.InputError, match="overwrite"):
        reprobit.audit("cells.csv", "data.csv").save("elsewhere")
    assert (files / "cells.csv").read_text() == text


def test_a_table_alone_is_checked_against_itself(tmp_path):
    (tmp_path / "t.csv").write_text(
        "term,Estimate,SE,z,p\nx,0.500,0.250,2.00,0.046\nw,0.900,0.300,5.00,0.003\n"
    )
    audit = reprobit.audit(tmp_path / "t.csv")
    assert [(cell.label, cell.statistic) for cell in audit.record.cells if cell.is_flagged] == [("w", "z")]
    audit.save(tmp_path / "saved")
    assert verdicts(reprobit.audit(tmp_path / "saved")) == verdicts(audit)


def test_choosing_a_table(files, data, capsys):
    one, two = (journal(fitted(formula, data)) for formula in (BASE, "voted ~ trust + owner + pop"))
    (files / "paper.csv").write_text(f"Table 1. Turnout\n{one}\nTable 2. Owners\n{two}")
    assert main(["audit", "paper.csv", "--data", "data.csv"]) == 2
    assert "2: Table 2. Owners" in capsys.readouterr().err
    assert (
        reprobit.audit("paper.csv", "data.csv", table=2).record.recovery[0].formula
        == "voted ~ trust + owner + pop"
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["table.csv", "--data", "absent.csv"], "absent.csv"),
        (["absent.tex", "--data", "data.csv"], "no file with a table"),
        ([str(ROOT / "studies/iris"), "--data", "data.csv"], "names its own data"),
        (["table.csv", "--missing=-9"], "no data were given"),
    ],
)
def test_bad_input(files, capsys, words, message):
    assert main(["audit", *words]) == 2
    error = capsys.readouterr().err
    assert message in error
    assert "study.yaml:" not in error


@pytest.mark.parametrize(
    "models",
    [
        None,
        {"main": {"link": "probit"}},
        {"main": {"formula": f"{BASE} + region", "recover": True}},
        {"main": {"formula": f"{BASE} + region", "filter": "urban > 0", "link": "probit", "recover": True}},
    ],
)
def test_a_study_may_leave_parts_out(files, models):
    (files / "study.yaml").write_text(
        yaml.safe_dump({"data": {"path": "data.csv"}, "published": "table.csv", "models": models})
    )
    audit = reprobit.audit(files)
    (model,) = audit.record.recovery
    assert audit.accounted_for
    assert (model.keys["link"], model.keys["cluster"]) == ("probit", "town")
    declared = (models or {}).get("main", {})
    assert all(model.keys[key] == value for key, value in declared.items() if key != "recover")


def test_what_a_study_declares_is_not_searched(files):
    (files / "study.yaml").write_text(
        "data: {path: data.csv}\npublished: table.csv\nmodels: {main: {filter: urban == 0}}"
    )
    assert not reprobit.audit(files).record.recovery[0].recovered


def test_the_bundled_beetles():
    folder = ROOT / "studies/bliss_beetles"
    audit = reprobit.audit(folder / "published.csv", folder / "beetles.csv")
    assert [model.keys["link"] for model in audit.record.recovery] == ["logit", "probit", "cloglog"]
    assert audit.accounted_for


@needs_shared
def test_razzaghi_from_two_files():
    counts = reprobit.audit(ROOT / "studies/razzaghi2013/published.csv", SHARED / "mirror/kredit.asc").counts
    assert counts["match"] + counts["explained"] == counts["cells"] == 168


def test_the_bundled_example():
    """examples/table.R made the table, and its one misprint."""
    audit = reprobit.audit(ROOT / "examples/table.tex", ROOT / "examples/credit.csv")
    assert [model.keys.get("filter") for model in audit.record.recovery] == [None, "age < 40"]
    assert [(cell.printed, cell.regenerated) for cell in audit.record.cells if cell.is_flagged] == [
        ("-0.336", "-0.363")
    ]
