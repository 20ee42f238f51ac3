"""The checks of a row against itself."""

import math
import random

import numpy as np
import pytest
from audit_cases import audit_text, by_statsmodels, causes, flagged, verdicts
from scipy.stats import norm, t
from support import ROOT

HEADER = "term,estimate,se,z,chi2,p,ci_low,ci_high,odds_ratio,or_ci_low,or_ci_high,odds_ratio_se"


def row(name, b, s, decimals, critical=1.959964):
    low, high = b - critical * s, b + critical * s
    numbers = [b, s, b / s, (b / s) ** 2, 2 * norm.sf(abs(b / s)), low, high, *map(math.exp, (b, low, high))]
    return ",".join([name, *(f"{number:.{decimals}f}" for number in [*numbers, math.exp(b) * s])])


def check(folder, *rows, header=HEADER):
    return audit_text(folder, "\n".join([header, *rows]), data=None)


def test_rounding_alone_never_raises_an_alarm(tmp_path):
    draw = random.Random(1)
    errors = [10 ** draw.uniform(-4, 0.3) for _ in range(150)]
    rows = [row(f"x{at}", draw.gauss(0, 3) * s, s, draw.randint(1, 6)) for at, s in enumerate(errors)]
    audit = check(tmp_path, *rows)
    assert audit.record.mode == "consistency" and not flagged(audit) and not causes(audit)


def test_the_odd_cell_is_named(tmp_path):
    audit = check(tmp_path, row("a", 0.5, 0.2, 3).replace("0.012", "0.120"), row("b", -1, 0.3, 3))
    assert verdicts(audit, "misprint") == flagged(audit) == {("table", "a", "p")}
    assert audit.to_dict()["findings"][0]["consequence"] == "significance"


def test_a_row_that_cannot_tell_blames_no_single_cell(tmp_path):
    audit = check(tmp_path, "a,0.50,0.20,4.71", header="term,estimate,se,z")
    assert audit.counts["discrepant"] == 3


def test_cells_that_nothing_checks_are_unchecked(tmp_path):
    audit = check(tmp_path, "a,0.50,0.20", "N,100", header="term,estimate,se")
    assert audit.counts["unchecked"] == audit.counts["cells"] == 3


def test_stars_are_checked(tmp_path):
    audit = check(tmp_path, "a,0.500**", ",(0.400)", "b,0.900***", ",(0.100)", header=",logit")
    assert ("logit", "a", "stars") in flagged(audit) and all(label == "a" for _, label, _ in flagged(audit))


def test_another_level_explains_a_whole_column(tmp_path):
    audit = check(tmp_path, *(row(f"x{k}", k / 7, 0.2, 3, critical=1.644854) for k in range(4)))
    assert audit.accounted_for and causes(audit) == {"interval"}


def test_table_one_agrees_with_itself(tmp_path):
    audit = audit_text(tmp_path, (ROOT / "studies/razzaghi2013/published.csv").read_text(), data=None)
    assert audit.accounted_for and causes(audit) == {"padded"}


def tidy(limits):
    """Odds ratios beside the errors of their logarithms, in full precision, as broom's `tidy` gives them."""
    fit = by_statsmodels("y ~ x + age + g")
    columns = (np.exp(fit.params), fit.bse, fit.tvalues, fit.pvalues, *np.exp(limits(fit).T.to_numpy()))
    rows = (",".join(map(str, row)) for row in zip(fit.params.index, *columns, strict=True))
    return "\n".join(["term,estimate,std.error,statistic,p.value,conf.low,conf.high", *rows])


@pytest.mark.parametrize("skew", [0, 0.01], ids=["Wald", "profile"])
def test_unnamed_odds_ratios_with_the_errors_of_their_logarithms(skew, tmp_path):
    audit = audit_text(tmp_path, tidy(lambda fit: fit.conf_int() + skew), data=None)
    assert not flagged(audit) and causes(audit) == {"error-scale"}


@pytest.mark.parametrize(("high", "verdict"), [("-2.20", "unchecked"), ("-2.29", "misprint")])
def test_limits_a_unit_from_walds_may_be_profile_ones(high, verdict, tmp_path):
    table = (
        f"term,estimate,se,z,ci_low,ci_high\na,-2.68,0.256,-10.47,-3.18,{high}\nb,0.75,0.082,9.15,0.59,0.91"
    )
    assert audit_text(tmp_path, table, data=None).record.cells[4].verdict == verdict


def test_without_a_legend_one_row_may_show_other_levels(tmp_path):
    audit = audit_text(
        tmp_path, ",(1)\na,0.300***\n,(0.100)\nb,0.900***\n,(0.100)\nc,0.050\n,(0.100)", data=None
    )
    assert not flagged(audit) and causes(audit) == {"star-levels"}


@pytest.mark.parametrize(
    "table",
    [
        "term,estimate,z\na,-0.090,6.26\nb,-1.437,7.13\nc,0.221,5.09",
        "term,estimate,se,ci_low,ci_high\na,1.000,0.500,0.000,2.000\nb,-1.400,0.200,-1.800,-1.000",
        "term,odds_ratio,or_ci_low,or_ci_high,p\na,2.022,1.081,3.783,0.0265",
        "term,estimate,se,z,p\na,2.0000,1.0000,2.000,0.0734\nResidual df,10",
    ],
    ids=["unsigned t", "two errors each way", "a chi-square's p", "t on the printed df"],
)
def test_other_ways_to_fill_a_row_are_not_accused(table, tmp_path):
    audit = audit_text(tmp_path, table, data=None)
    assert not flagged(audit) and audit.counts["unchecked"] < audit.counts["cells"]


def test_a_p_far_from_its_limits_is_still_accused(tmp_path):
    table = "term,odds_ratio,or_ci_low,or_ci_high,p\na,2.022,1.081,3.783,0.265"
    assert flagged(audit_text(tmp_path, table, data=None))


@pytest.mark.parametrize("estimates", [(0.83584, 0.86588, 3.1), (0.83584, 2.9, 3.1)])
def test_t_tests_whose_degrees_of_freedom_are_not_printed(tmp_path, estimates):
    tests = [b / 0.46607 for b in estimates]
    rows = [
        f"x{z:.2f},{b},0.46607,{z:.2f},{2 * t.sf(z, 194):.3f}" for b, z in zip(estimates, tests, strict=True)
    ]
    assert not flagged(check(tmp_path, *rows, header="term,estimate,se,z,p"))


@pytest.mark.parametrize(("upper", "is_flagged"), [("8.586", False), ("8.856", True)])
def test_profile_limits_that_show_in_one_row_only(tmp_path, upper, is_flagged):
    """R's `confint` for a logit on 5,226 arrests, from carData."""
    rows = [f"a,6.399,4.776,{upper}", "b,0.608,0.517,0.715", "c,1.000,0.992,1.010", "d,0.698,0.664,0.734"]
    assert bool(flagged(check(tmp_path, *rows, header="term,odds_ratio,or_ci_low,or_ci_high"))) == is_flagged
