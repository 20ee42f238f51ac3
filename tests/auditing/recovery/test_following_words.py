"""Models that only the table's words lead to: named controls, units, bands, levels and crude columns."""

import numpy as np
import pandas as pd
import pytest
from recovery_cases import fitted, journal

import reprobit

NAMED = {name: name for name in ("age", "trust", "female", "school")}


def formulas(audit):
    assert audit.accounted_for, [model.failure for model in audit.record.recovery]
    return [model.formula for model in audit.record.recovery]


def ratios(fit, term, level=0.95):
    low, high = np.exp(fit.conf_int(1 - level).loc[term])
    return f"{np.exp(fit.params[term]):.2f} ({low:.2f}-{high:.2f})"


def test_controls_that_a_note_names_model_by_model(audit, data):
    added = ("", " + age + female", " + age + female + school + region")
    fits = [fitted(f"voted ~ trust{more}", data) for more in added]
    note = '"Note: Model 2 is adjusted for age and sex. Model 3 is also adjusted for education and region."'
    hidden = ("Intercept", "age", "female", "school", "region")
    found = audit(",Voted,Voted,Voted\n" + journal(*fits, labels=NAMED, hide=hidden, foot=[note]))
    assert formulas(found) == [f"voted ~ trust{more}" for more in added]


def test_ticked_rows_name_dummies_and_polynomials(audit, data):
    fit = fitted("voted ~ trust + female + C(year) + age + I(age**2) + I(age**3)", data)
    foot = ["Year,Yes", "Age controls,Yes", f"Log likelihood,{fit.llf:.3f}"]
    found = audit(journal(fit, labels=NAMED, hide=("Intercept", "C(", "age", "I("), foot=foot))
    assert formulas(found) == ["voted ~ trust + female + C(year) + age + I(age**2) + I(age**3)"]


def test_unnamed_controls_in_a_subgroup_of_three_tests(audit, data):
    rows = data.query("urban == 1 and owner == 0 and member == 'no'")
    fit = fitted("voted ~ trust + female + age + school + health", rows)
    foot = ["Controls,Yes", f"Log likelihood,{fit.llf:.3f}", f"AIC,{fit.aic:.3f}"]
    table = journal(fit, labels=NAMED, hide=("Intercept", "age", "school", "health"), foot=foot)
    assert formulas(audit(table.replace("(1)", "voted"))) == [
        "voted ~ trust + female + age + health + school"
    ]


@pytest.mark.parametrize(
    ("term", "label"),
    [
        ("I(age / 3)", "Age (per 3 years)"),
        ("standardize(income, ddof=1)", "Household earnings per SD"),
        ("I(income / age / 1000)", "Income per year of age (thousands)"),
        ("np.log2(income)", "log2(income)"),
        ("I(age / 52)", "I(age/52)"),
        ("I(1 * (visits > 0))", "Any visits"),
        ("I(age**2 / 100)", "Age squared / 100"),
        ("I(1 * (age >= 65))", "Aged 65+"),
        ("I(1 * (age >= 30) * (age <= 44))", "30–44 years"),
        ("I(1 * (pop >= 1) * (pop < 2))", "Population 1.0–1.9"),
        ("I(1 * (pop >= 1) * (pop <= 2))", "Middling (1 ≤ size ≤ 2)"),
        ("I(1 * (pop < 1.25))", "Population <1.25"),
        ("I(1 * (income > income.quantile(0.75)))", "Income quartile 4"),
    ],
)
def test_a_label_spells_out_a_form(audit, data, term, label):
    fit = fitted(f"voted ~ trust + female + school + {term}", data)
    found = audit(journal(fit, labels=NAMED | {fit.params.index[-1]: label}))
    assert formulas(found) and found.counts["match"] == found.counts["cells"]


def test_crude_odds_ratios_beside_adjusted_ones_with_90_percent_limits(audit, data):
    terms = ["trust", "female", "owner", "urban"]
    full = fitted(f"voted ~ {' + '.join(terms)}", data)
    crude = [ratios(fitted(f"voted ~ {term}", data), term, 0.9) for term in terms]
    columns = {"Crude OR (90% CI)": crude, "Adjusted OR (90% CI)": [ratios(full, t, 0.9) for t in terms]}
    found = audit(pd.DataFrame(columns, terms).to_csv(index_label="Variable"))
    assert formulas(found) == [
        *(f"voted ~ {term}" for term in terms),
        "voted ~ trust + female + owner + urban",
    ]


@pytest.mark.parametrize("stray", [["Share of voters,0.61"], ["Trust + female,0.912", ",(0.130)"]])
def test_a_row_below_the_terms_is_left_unchecked(audit, data, stray):
    lines = journal(fitted("voted ~ age + trust + female + school", data)).splitlines()
    found = audit("\n".join([lines[0], *lines[3:-1], *lines[1:3], *stray, lines[-1]]))
    assert found.record.recovery[0].recovered
    assert (found.counts["match"], found.counts["unchecked"]) == (11, len(stray))


def test_crude_rows_that_follow_the_levels_of_a_factor(audit, data, tmp_path):
    terms = {
        "North": "region[T.north]",
        "South": "region[T.south]",
        "West": "region[T.west]",
        "Trust": "trust",
    }
    full = fitted("voted ~ region + trust", data)
    crude = [ratios(fitted(f"voted ~ {term.partition('[')[0]}", data), term) for term in terms.values()]
    rows = [
        f"{label},{one},{ratios(full, term)}" for (label, term), one in zip(terms.items(), crude, strict=True)
    ]
    found = audit(
        "\n".join(["Variable,Crude OR (95% CI),Adjusted OR (95% CI)", "Region,,", "East,Ref.,Ref.", *rows])
    )
    assert formulas(found)[-2:] == ["voted ~ trust", "voted ~ region + trust"]
    assert found.counts["match"] == found.counts["cells"] == 24
    found.save(tmp_path / "study")
    assert reprobit.audit(tmp_path / "study").counts == found.counts


def test_each_row_is_an_outcome(audit, data):
    data = data.assign(member=1 * (data.member == "yes"))
    rows = [f"{y.title()},{ratios(fitted(f'{y} ~ trust', data), 'trust')}" for y in ("voted", "member")]
    found = audit("\n".join(["Outcome,OR (95% CI) for trust", *rows]), data)
    assert formulas(found) == ["voted ~ trust", "member ~ trust"]
    assert found.counts["match"] == 6
    assert not any(model.conflicts for model in found.record.recovery)


def test_a_lag_within_a_panel(audit, data):
    panel = data.assign(person=data.index // 5, year=2000 + 2 * (data.index % 5))
    fit = fitted("voted ~ before + trust + age", panel.assign(before=panel.groupby("person").owner.shift()))
    found = audit(
        journal(fit, labels=NAMED | {"before": "Owner (t-1)"}), panel.sample(frac=1, random_state=0)
    )
    assert formulas(found) == ["voted ~ owner_lag1 + trust + age"]
    assert found.record.recovery[0].derive == {"owner_lag1": "lag(owner, n=2, by=person, time=year)"}


def test_quartiles_whose_cuts_are_values_of_the_column(audit, data):
    fit = fitted("voted ~ trust + C(q)", data.assign(q=pd.qcut(data.school, 4, labels=False)))
    labels = NAMED | {f"C(q)[T.{at}]": f"School Q{at + 1}" for at in (1, 2, 3)}
    assert "I(9 < school <= 13)" in formulas(audit(journal(fit, labels=labels)))[0]


def test_a_note_says_that_everything_is_centred(audit, data):
    fit = fitted("voted ~ female + center(age) * center(school)", data)
    labels = dict(zip(fit.params.index[1:], ["Female", "Age", "School", "Age x School"], strict=True))
    found = audit(journal(fit, labels=labels, foot=["Note: Predictors are mean-centered."]))
    assert formulas(found)[0].count(f"I(age - {data.age.mean():.12g})") == 2


def test_counts_of_events_and_of_non_events(audit, data):
    groups = data.groupby(["school", "female"]).voted.agg(cases="sum", controls=lambda y: (y == 0).sum())
    fit = fitted("cases + controls ~ school + female", groups := groups.reset_index())
    (model,) = audit(journal(fit, labels=NAMED), groups).record.recovery
    assert model.derive == {model.keys["trials"]: "cases + controls"}


def test_rows_that_are_made_of_other_rows(audit, data):
    fit = fitted("voted ~ trust * urban + t + I(t**2)", data.assign(t=data.year - 2001))
    names = ["Trust in others", "City dweller", "Others x City", "Time", "Time squared"]
    found = audit(
        journal(fit, labels=dict(zip(fit.params.index[1:], names, strict=True))).replace("(1)", "Voted")
    )
    assert formulas(found) == ["voted ~ trust + urban + trust:urban + I(year - 2001) + I((year - 2001)**2)"]


def test_a_unit_that_only_the_error_shows(audit, data):
    fit = fitted("voted ~ trust + female + I(age / 24)", data)
    assert "I(age / 24)" in formulas(audit(journal(fit, labels=NAMED | {"I(age / 24)": "Age"})))[0]


def test_a_sample_of_two_levels(audit, data):
    fit = fitted("voted ~ trust + female + age", data.query("region in ('east', 'west') and urban == 1"))
    (model,) = audit(journal(fit, labels=NAMED)).record.recovery
    assert len(data.query(model.keys["filter"])) == fit.nobs and model.recovered


def test_an_outcome_that_the_heading_spells(audit, data):
    table = journal(fitted("I(1 * (income > 21500)) ~ trust + age + school", data), labels=NAMED)
    assert formulas(audit(table.replace("(1)", "I(income > 21500)"))) == [
        "I(income > 21500) ~ trust + age + school"
    ]


def test_a_note_says_that_everything_runs_from_0_to_1(audit, data):
    scaled = data.assign(age=(data.age - 18) / 61, school=(data.school - 6) / 14)
    table = journal(
        fitted("voted ~ female + age + school", scaled), labels=NAMED, foot=["Note: Scaled from 0 to 1."]
    )
    assert formulas(audit(table)) == ["voted ~ female + I((age - 18) / 61) + I((school - 6) / 14)"]


def test_a_label_that_several_levels_hold(audit, data):
    names = {"east": "coastal east", "west": "coastal west"}
    fit = fitted("voted ~ trust + age + coast", data.assign(coast=1 * data.region.isin(names)))
    found = audit(journal(fit, labels=NAMED | {"coast": "Coastal"}), data.replace({"region": names}))
    assert formulas(found) == ["voted ~ trust + age + I(region in ('coastal east', 'coastal west'))"]


def test_a_heading_names_the_subgroup_where_no_n_is_printed(audit, data):
    terms, fit = ["trust", "age", "school"], fitted("voted ~ trust + age + school", data.query("urban == 1"))
    table = pd.DataFrame({"Urban OR (95% CI)": [ratios(fit, term) for term in terms]}, terms)
    (model,) = audit("Table 1. Who voted,\n" + table.to_csv(index_label="Variable")).record.recovery
    assert model.recovered and model.keys["filter"] == "urban == 1"


def test_a_range_of_ages_that_the_note_states(audit, data):
    fits = [
        fitted("voted ~ trust + school", data.query(f"27 <= age <= 61 and female == {at}")) for at in (0, 1)
    ]
    found = audit(",Men,Women\n" + journal(*fits, labels=NAMED, foot=["Note: Respondents aged 27 to 61."]))
    assert formulas(found) and all(
        "age >= 27 and age <= 61" in m.keys["filter"] for m in found.record.recovery
    )


def test_a_crude_ratio_that_is_not_recovered_is_no_pass(audit, data, small_budget):
    terms = ["trust", "female", "owner", "urban"]
    full = fitted(f"voted ~ {' + '.join(terms)}", data)
    crude = [ratios(fitted(f"voted ~ {term}", data), term) for term in terms[:3]] + ["7.77 (6.11-9.88)"]
    columns = {"Crude OR (95% CI)": crude, "Adjusted OR (95% CI)": [ratios(full, term) for term in terms]}
    found = audit(pd.DataFrame(columns, terms).to_csv(index_label="Dependent: voted"))
    models = found.record.recovery
    assert [model.formula for model in models[:3]] == [f"voted ~ {term}" for term in terms[:3]]
    assert [model.recovered for model in models] == [True, True, True, False, True]
    assert not found.accounted_for
