"""Habits of exporters and of authors who type their tables, with the numbers of fits by statsmodels."""

import pytest
from audit_cases import by_statsmodels, flagged
from shape_cases import MODELS, audit_of, numbers_in

from reprobit.published.layout.entries import entry_of

SMALL = {"m": MODELS["small"]}
CONSTANT = "\nConstant | {s.c.b}"
THIRD = "| (1)\nx | {s.x.b}\n| ({s.x.se})\n| {s.x.THIRD}\nage | {s.age.b}\n| ({s.age.se})\n| {s.age.THIRD}"

SHAPES = {
    "limits on two lines": (
        "| (1)\nx | {s.x.odds}\n| [{s.x.lo}\n| {s.x.hi}]\nage | {s.age.odds}\n| [{s.age.lo}\n| {s.age.hi}]",
        [],
    ),
    "a base row of esttab with its interval": (
        "| (1) |\nlow | 1 | [1,1]\nx | {s.x.odds} | [{s.x.lo},{s.x.hi}]",
        [],
    ),
    "the p of a factor in its base row": (
        "| OR | 95% CI | P\nlow | 1.00 | | 0.79\nx | {s.x.odds} | {s.x.lo}-{s.x.hi} | {s.x.p}",
        ["0.79"],
    ),
    "a second kind of error": (
        "| (1)\nx | {s.x.b}\n| ({s.x.se})\n| [0.987]\nConstant | {s.c.b}\n| ({s.c.se})\n| [0.765]\n"
        "Standard errors in parentheses; clustered standard errors in brackets.",
        ["[0.987]", "[0.765]"],
    ),
    "columns that describe a variable": (
        "| Coefficient | % change in odds | Max\nx | {s.x.b} | 12.5 | 9.5" + CONSTANT,
        ["12.5", "9.5"],
    ),
    "levels that Stata's xi counts from one": (
        "| Coef.\nx | {f.x.b}\n_Ig_2 | {f.gb.b}\n_Ig_3 | {f.gc.b}\n_cons | {f.c.b}",
        [],
    ),
    "slopes beside coefficients": ("| Coefficient | Slope\nx | {s.x.b} | {s.x.me}" + CONSTANT, []),
    "the p of a difference": (
        "| Women | | Difference\n| b | t | p-value\nx | {s.x.b} | {s.x.z} | 0.512" + CONSTANT,
        ["0.512"],
    ),
    "a legend under a numbered caption": (
        "Table 4: Logit\n| (1)\nx | {s.x.b}{s.x.stars}\nage | {s.age.b}{s.age.stars}\n"
        "***, **, *: 1%, 5%, 10% significance.",
        [],
    ),
    "p values from a resampling that we cannot repeat": (
        "| (1)\nx | {s.x.b}\n| ({s.x.se})\n| [0.987]\n"
        "Standard errors in parentheses, and wild bootstrap p-values in brackets.",
        ["[0.987]"],
    ),
    "a note that gives parentheses two meanings": (
        "| (1)\nx | {s.x.b}\n| ({s.x.z})\nConstant | {s.c.b}\n| ({s.c.z})\n"
        "For OLS, standard errors are in parentheses; for logits, z statistics are in parentheses.",
        [],
    ),
    "one model on three scales": (
        "| Log-odds | | Odds ratios | AME\n| b | se | OR | dy/dx\n"
        "x | {s.x.b} | {s.x.se} | {s.x.odds} | {s.x.me}",
        [],
    ),
    "Spanish headings": (
        "| Coeficiente | Error estándar | Valor z | Valor p\nx | {s.x.b} | {s.x.se} | {s.x.z} | {s.x.p}",
        [],
    ),
    "two counts in one row": ("| (1)\nx | {s.x.b}\n| ({s.x.se})\nObs. (towns) | {s.n} (41)", ["(41)"]),
    "odds ratios as a third line": (THIRD.replace("THIRD", "odds"), []),
    "p values as a third line": (THIRD.replace("THIRD", "p"), []),
    "something else as a third line": (
        THIRD.replace("{s.x.THIRD}", "[-7.1]").replace("{s.age.THIRD}", "[55.2]"),
        ["[-7.1]", "[55.2]"],
    ),
    "the word coefficient before its error": ("| Coefficient (S.E.)\nx | {s.x.b} ({s.x.se})", []),
    "a star that stands for an interval": (
        "| (1)\nx | {s.x.odds}*\n| [{s.x.lo}; {s.x.hi}]\n"
        "***p < 0.001; **p < 0.01; *p < 0.05 (or 0 outside the confidence interval).",
        ["*"],
    ),
    "statistics at the end of a longer heading": (
        "| Univariate analysis OR (95% CI) | P | Age- and sex-adjusted OR (95% CI) | P\n"
        "x | 9.1 (8.2-9.3) | 0.94 | {s.x.odds} ({s.x.lo}-{s.x.hi}) | {s.x.p}\n"
        "age | 7.4 (6.5-7.6) | 0.87 | {s.age.odds} ({s.age.lo}-{s.age.hi}) | {s.age.p}",
        ["9.1", "8.2", "9.3", "0.94", "7.4", "6.5", "7.6", "0.87"],
    ),
    "shortened headings": ("| Est. | z val.\nx | {s.x.b} | {s.x.z}" + CONSTANT, []),
    "statistics after a sentence in a note": (
        "| B\nx | {s.x.b}" + CONSTANT + "\nNote. N = {s.n}. CI = interval. Model χ2(2) = {s.lr}.",
        [],
    ),
    "labels that only hint at a statistic": (
        "| (1)\nx | {s.x.b}\n| ({s.x.se})\nN (persons) | {s.n}\nMcFadden ρ² | {s.r2}\nL(β) | {s.ll}",
        [],
    ),
    "the number of parameters as df": ("| (1)\nx | {s.x.b}\n| ({s.x.se})\ndf | 3", []),
    "such labels over other numbers": (
        "| (1)\nx | {s.x.b}\n| ({s.x.se})\nN (treated) | 123\nEstrella R² | 0.987",
        ["123", "0.987"],
    ),
    "changes, ratios and shares of statistics": (
        "| (1)\nx | {s.x.b}\n| ({s.x.se})\n∆χ² | 8.63\nχ²/df | 9.15\n% N | 100",
        ["8.63", "9.15", "100"],
    ),
    "one label for an adjusted and a pseudo R²": (
        "| (1)\nx | {s.x.b}\n| ({s.x.se})\nAdjusted (pseudo) R² | {s.r2}",
        [],
    ),
    "limits before their ratio": ("| P | 95% CI | OR\nx | {s.x.p} | {s.x.lo}-{s.x.hi} | {s.x.odds}", []),
    "semicolons within a cell": ("| OR; 95% CI; P\nx | {s.x.odds}; {s.x.lo}–{s.x.hi}; {s.x.p}", []),
    "points of a risk score": (
        "| OR (95% CI) | Points\nx | {s.x.odds} ({s.x.lo}-{s.x.hi}) | 2.5",
        ["2.5"],
    ),
    "a p in place of its test": ("| (1)\nx | {s.x.b}\n| ({s.x.se})\nChi-square | p < 0.01", []),
    "a number that is no df": ("| (1)\nx | {s.x.b}\n| ({s.x.se})\nLog L (0) | -987.6", ["-987.6"]),
    "a second error and a second p": (
        "| B | Robust SE | SE | Raw p | Adjusted p\nx | {s.x.b} | 0.987 | {s.x.se} | {s.x.p} | 0.765",
        ["0.987", "0.765"],
    ),
    "standardised columns": (
        "| b | Std. b | OR | Std. OR\nx | {s.x.b} | 0.98 | {s.x.odds} | 2.66",
        ["0.98", "2.66"],
    ),
    "other results under a title": (
        "| (1)\nx | {s.x.b}\n| ({s.x.se})\nN | {s.n}\nValidation sample\nN | 1300\n"
        "Predicted probabilities\nx | 0.858\n| (0.006)",
        ["1300", "0.858", "(0.006)"],
    ),
    "a simple test before the model": (
        "| n (%) | χ² | P | OR | P\nx | 12 (27.7) | 93.1 | 0.987 | {s.x.odds} | {s.x.p}",
        ["12", "(27.7)", "93.1", "0.987"],
    ),
    "a label that wraps above the errors": (
        "| (1)\nx | {s.x.b}\n| ({s.x.se})\nAge in | {s.age.b}\nyears\n| ({s.age.se})",
        [],
    ),
    "a test with its sample size": ("| (1)\nx | {s.x.b}\nNote. χ²(2, N = {s.n}) = {s.lr}.", []),
    "a raised b": ("| b | e^b | Asymptotic t\nx | {s.x.b} | {s.x.odds} | {s.x.z}", []),
    "a numbered intercept": ("| (1)\n1. x | {s.x.b}\n2. Constant | {s.c.b}", []),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_results_match_and_other_numbers_are_unchecked(tmp_path, shape):
    text, others = SHAPES[shape]
    audit = audit_of(tmp_path, text, {"m": MODELS["full" if "{f." in text else "small"]})
    assert not flagged(audit) and audit.counts["match"] >= numbers_in(text)
    assert [cell.printed for cell in audit.record.cells if cell.verdict == "unchecked"] == others


@pytest.mark.parametrize(
    "text",
    [
        "| Women | | Men | |\n| B | SE | B | SE | z\nx | {s.x.b} | {s.x.se} | {f.x.b} | {f.x.se} | 0.40",
        "| Women | Men | Difference\nx | {s.x.b} | {f.x.b} | 0.40\n| ({s.x.se}) | ({f.x.se})",
    ],
)
def test_a_last_column_may_compare_the_samples(tmp_path, text):
    audit = audit_of(tmp_path, text)
    assert [(c.printed, c.verdict) for c in audit.record.cells if c.verdict != "match"] == [
        ("0.40", "unchecked")
    ]


def test_a_log_likelihood_in_parentheses_is_negative(tmp_path):
    loglik = by_statsmodels("y ~ x + age").llf
    assert (
        audit_of(tmp_path, f"| (1)\nx | {{s.x.b}}\nLog likelihood | ({-loglik:.1f})", SMALL).counts["match"]
        == 2
    )


def test_percentages_may_start_the_body_and_be_a_pseudo_r2(tmp_path):
    fit = by_statsmodels("y ~ x + age")
    x, age = fit.get_margeff().margeff
    text = f"| Marginal effect\nx | {x:.1%}\nage | {age:.2%}\nPseudo R2 (%) | {100 * fit.prsquared:.1f}"
    assert audit_of(tmp_path, text, SMALL).counts["match"] == 3


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("(-1.18 -0.42)", ("-1.18", "-0.42")),
        ("(-1.18 - 0.42)", ("-1.18", "0.42")),
        ("(1.10 -2.09)", ("1.10", "2.09")),
        ("−0.165 02", ("−0.165 02",)),
    ],
)
def test_a_space_among_digits(text, numbers):
    assert entry_of(text).parts[0].texts == numbers


def test_the_blocks_of_a_hierarchical_regression_are_models(tmp_path):
    text = "| B | SE\nBlock 1\nx | {s.x.b} | {s.x.se}\nBlock 2\nx | {f.x.b} | {f.x.se}"
    assert audit_of(tmp_path, text).counts["match"] == 4


@pytest.mark.parametrize("corner", ["Sample", "Response"])
def test_a_column_at_the_left_may_name_the_models(tmp_path, corner):
    text = f"{corner} | Term | Estimate\n"
    text += "A | Intercept | {s.c.b}\n| x | {s.x.b}\nB | Intercept | {f.c.b}\n| x | {f.x.b}"
    assert audit_of(tmp_path, text).counts["match"] == 4


def test_terms_finds_a_label_that_a_narrow_column_hyphenated(tmp_path):
    audit = audit_of(
        tmp_path,
        "| (1)\nLast con-flict | 9.999\nage | {s.age.b}" + CONSTANT,
        SMALL,
        terms={"Last conflict": "x"},
    )
    assert flagged(audit) == {("m", "Last con-flict", "estimate")}
