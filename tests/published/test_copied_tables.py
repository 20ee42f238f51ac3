"""Tables that lost their spacing or were trimmed, and panels and cells with two kinds of number."""

import pytest
from audit_cases import audit_text, flagged
from shape_cases import MODELS, Numbers, audit_of, numbers_in

from reprobit.published.finding import read_tables
from reprobit.published.layout.headings import read_heading
from reprobit.published.notes import described

SMALL = {"m": MODELS["small"]}
PASTED = {
    "ratios": (
        "Table 2. Odds\nVariable Adjusted OR (95% CI) P value\n"
        "x {s.x.odds} ({s.x.lo} to {s.x.hi}) {s.x.p}\n"
        "Age, 1 year {s.age.odds} ({s.age.lo}, {s.age.hi}) {s.age.p}",
        SMALL,
    ),
    "a program's columns": (
        "Table 2\nLogistic Regression Of An Outcome\nPredictor B SE Wald p Exp(B)\n"
        "x {s.x.b} {s.x.se} {s.x.chi2} {s.x.p} {s.x.odds}\n"
        "age {s.age.b} {s.age.se} {s.age.chi2} {s.age.p} {s.age.odds}",
        SMALL,
    ),
    "limits in two columns": (
        "Variable OR 95% CI p\nx {s.x.odds} {s.x.lo} {s.x.hi} {s.x.p}\n"
        "age {s.age.odds} {s.age.lo} {s.age.hi} {s.age.p}",
        SMALL,
    ),
    "empty lines between rows": (" B SE\n\nx {s.x.b} {s.x.se}\n\nage {s.age.b} {s.age.se}", SMALL),
    "errors below": (
        "(1) (2)\nx {s.x.b} {f.x.b}\n ({s.x.se}) ({f.x.se})\n"
        "age {s.age.b} {f.age.b}\n({s.age.se}) ({f.age.se})\nN {s.n} {f.n}",
        MODELS,
    ),
    "errors beside": (
        "Model 1 Model 2\nx {s.x.b} ({s.x.se}) {f.x.b} ({f.x.se})\n"
        "age {s.age.b} ({s.age.se}) {f.age.b} ({f.age.se})\nN {s.n} {f.n}",
        MODELS,
    ),
}
REGRESS = """. regress y x

      Source |       SS           df       MS      Number of obs   =       189
-------------+----------------------------------   F(1, 187)       =      3.91
       Model |  2.41869970         1  2.41869970   Prob > F        =    0.0098
    Residual |  38.1633109       187    .2062882   R-squared       =    0.0596
-------------+----------------------------------   Adj R-squared   =    0.0444
       Total |  40.5820106       188    .2158618   Root MSE        =    .45419

------------------------------------------------------------------------------
           y |      Coef.   Std. Err.      t    P>|t|     [95% Conf. Interval]
-------------+----------------------------------------------------------------
           x |  -.0075122   .0063598    -1.18   0.239    -.0200594    .0050349
       _cons |   .7215483   .1926847     3.74   0.000     .3414067     1.10169
------------------------------------------------------------------------------
"""
TIDY = """> tidy(m)
# A tibble: 2 × 5
  term        estimate std.error statistic p.value
  <chr>          <dbl>     <dbl>     <dbl>   <dbl>
1 (Intercept)   0.777     1.16       0.670   0.503
2 age          -0.0212    0.0350    -0.605   0.545
"""
GLANCES = [
    """> broom::glance(m)
# A tibble: 1 × 4
  null.deviance df.null logLik  nobs
          <dbl>   <int>  <dbl> <int>
1          235.     188  -104.   189
""",
    "> as.data.frame(glance(m))\n"
    "  null.deviance df.null    logLik nobs\n1       235.012     188 -104.1203  189\n",
]


def table_in(folder, name, text):
    (folder / name).write_text(text)
    (table,) = read_tables(folder / name)
    return table


def pasted_audit(folder, text, models):
    filled = text.format(s=Numbers("y ~ x + age"), f=Numbers("y ~ x + age + g"))
    (folder / "table.txt").write_text(filled, encoding="utf-8")
    return audit_text(folder, "", models, published="table.txt")


@pytest.mark.parametrize("shape", PASTED)
def test_single_spaces_may_part_the_cells(tmp_path, shape):
    counts = pasted_audit(tmp_path, *PASTED[shape]).counts
    assert counts["match"] == counts["cells"] == numbers_in(PASTED[shape][0])


def test_a_pasted_row_with_empty_cells_accuses_nobody(tmp_path):
    audit = pasted_audit(tmp_path, PASTED["errors beside"][0] + "\nAIC 123.45", MODELS)
    assert [cell.printed for cell in audit.record.cells if cell.verdict != "match"] == ["123.45"]
    assert not flagged(audit)


@pytest.mark.parametrize(
    "trimmed",
    [
        lambda line: [line],
        lambda line: [line] * bool(line),
        lambda line: [line.strip()],
        lambda line: [line] * (not line.endswith("--")),
    ],
)
def test_the_sums_of_squares_above_a_linear_model_leave_its_columns_alone(tmp_path, trimmed):
    text = "\n".join(kept for line in REGRESS.split("\n") for kept in trimmed(line))
    table = table_in(tmp_path, "t.log", text)
    names = [cell.statistic.name for cell in table.cells if cell.label == "x"]
    assert names == ["estimate", "se", "z", "p", "ci_low", "ci_high"]
    stated = {cell.statistic.name: cell.printed.text for cell in table.cells if not cell.label}
    assert [stated[name] for name in ("n", "df_resid", "Total SS")] == ["189", "187", "40.5820106"]


@pytest.mark.parametrize("glance", GLANCES)
def test_glance_gives_the_statistics_of_the_model_that_tidy_printed(tmp_path, glance):
    stated = table_in(tmp_path, "t.txt", TIDY + glance).summaries("table")
    numbers = {name: round(cell.printed.number) for name, cell in stated.items() if cell.is_known}
    assert numbers == {"null_deviance": 235, "df_null": 188, "loglik": -104, "n": 189}


def test_a_row_that_tex_takes_for_a_comment_gives_its_error_to_no_other_term(tmp_path):
    rows = r"& (1) \\", r"Constant & 4.56 \\", r"& (1.02) \\", r"\\% sent & 0.05 \\", r"& (0.01) \\"
    table = table_in(tmp_path, "t.tex", "\n".join([r"\begin{tabular}{lc}", *rows, r"\end{tabular}"]))
    assert {cell.printed.text: cell.is_known for cell in table.cells} == {
        "4.56": True,
        "(1.02)": True,
        "(0.01)": False,
    }


@pytest.mark.parametrize(
    ("top", "matches"),
    [
        ("| OR/p", 4),
        ("Odds ratio/p-value\n| (1)", 4),
        ("Odds ratios\n| (1)\nNote: p values after the slash.", 4),
        ("| OR", 2),
    ],
)
def test_a_number_after_a_slash_is_checked_if_the_table_says_what_it_is(tmp_path, top, matches):
    audit = audit_of(tmp_path, top + "\nx | {s.x.odds}/{s.x.p}\nage | {s.age.odds} / {s.age.p}", SMALL)
    assert (audit.counts["match"], audit.counts["cells"]) == (matches, 4) and not flagged(audit)


@pytest.mark.parametrize(
    ("first", "second", "linear"),
    [
        ("Panel A: odds ratios", "Panel B: linear regression coefficients", [False, True]),
        ("Odds ratios", "Linear probability model", [False, True]),
        ("Panel A: OLS", "Panel B: Probit marginal effects", [True, False]),
        ("Panel A: Death, odds ratios", "Panel B: Stroke, odds ratios", [False, False]),
        ("Panel A: Coefficients", "Panel B: Odds ratios", [False]),
    ],
)
def test_a_panel_is_a_model_of_its_own_unless_it_restates_the_one_above(tmp_path, first, second, linear):
    rows = "x,1.52 (0.21)\nage,0.97 (0.02)"
    table = table_in(tmp_path, "t.csv", f',(1)\n"{first}"\n{rows}\n"{second}"\n{rows}')
    assert [model.description.family == "linear" for model in table.models] == linear
    ratios = {cell.model for cell in table.cells if cell.statistic.family == "odds_ratio"}
    assert ratios.isdisjoint(model.name for model in table.models if model.description.family)


def test_panels_may_be_named_in_the_corner_of_their_headings(tmp_path):
    text = ",Model 1,Model 2\nLow weight,OR (95% CI),OR (95% CI)\nx,1.5 (1.1-2.0),1.4 (1.0-1.9)\n"
    table = table_in(
        tmp_path, "t.csv", text + "Weight,β (95% CI),β (95% CI)\nx,9.5 (7.0-12.0),9.4 (6.9-11.9)"
    )
    assert {c.model: c.statistic.name for c in table.cells if c.statistic.role == "estimate"} == {
        "Low weight Model 1": "odds_ratio",
        "Low weight Model 2": "odds_ratio",
        "Weight Model 1": "estimate",
        "Weight Model 2": "estimate",
    }


@pytest.mark.parametrize(
    "stack", [["High blood pressure", "OR (95% CI)"], ["Low income OR (95% CI)"], ["High", "OR (95% CI)"]]
)
def test_low_and_high_in_the_name_of_a_model_name_no_limit(stack):
    assert [statistic.name for statistic in read_heading(stack)[1]] == ["odds_ratio", "interval"]


@pytest.mark.parametrize("terms", ["x", "z", "xz"])
def test_terms_of_clogit_may_be_called_x_or_z(tmp_path, terms):
    text = "Call:\nclogit(y ~ x + z + strata(s), e)\n\n    coef exp(coef) se(coef)    z        p\n"
    table = table_in(
        tmp_path, "t.txt", text + "".join(f"{t} 0.6256    1.8695   0.1564 4.00 6.34e-05\n" for t in terms)
    )
    assert "".join(cell.label for cell in table.cells if cell.statistic.name == "se") == terms


def test_a_copy_from_a_pdf_may_break_its_lines_after_stars(tmp_path):
    text = "Logit 1 Probit\nx 0.52∗∗\n0.31∗∗\n(0.18) (0.11)\nage 0.02 0.01\n(0.03) (0.02)\n"
    table = table_in(tmp_path, "t.txt", text)
    estimates = [
        (c.model, c.printed.text) for c in table.cells if c.statistic.name == "estimate" and c.is_known
    ]
    assert estimates == [("Logit 1", "0.52"), ("Probit", "0.31"), ("Logit 1", "0.02"), ("Probit", "0.01")]


@pytest.mark.parametrize("between", ["\n", "\n\n"])
def test_glance_may_follow_tidy_in_a_file_of_tables(tmp_path, between):
    tidy = ["term,estimate,std.error", "(Intercept),0.777,1.16", "age,-0.021,0.035"]
    glance = ["null.deviance,AIC,nobs", "235.1,222.3,189"]
    if between == "\n":
        table = table_in(tmp_path, "t.csv", "\n".join(tidy + glance))
    else:
        tables = ["\n".join([top, "--,--,--", *rows]).replace(",", "|") for top, *rows in (tidy, glance)]
        table = table_in(tmp_path, "t.md", between.join(tables))
    assert set(table.summaries("table")) == {"null_deviance", "aic", "n"}


def test_every_value_that_a_session_prints_of_a_model_is_a_cell(tmp_path):
    later = (
        "> AIC(m)\n[1] 222.31\n> mean(d$age)\n[1] 23.24\n> 1 - m$deviance/m$null.deviance\n[1] 0.0626\n"
        "> car::Anova(m)\n    LR Chisq Df Pr(>Chisq)\nage    4.330  1     0.0374\n"
        "lwt    7.310  1     0.0069\n"
    )
    table = table_in(tmp_path, "t.txt", TIDY + later)
    known = {c.printed.text: c.is_known for c in table.cells if not c.label and "." in c.printed.text}
    assert known == {"222.31": True} | dict.fromkeys(("0.0626", "4.330", "0.0374", "7.310", "0.0069"), False)


def test_statistics_stated_under_a_typed_table_are_cells(tmp_path):
    text = "Variable    Coef.     SE\nConstant    0.777   1.16\nage        -0.021   0.04\n"
    text += "\nLog likelihood = -90.5\n"
    assert table_in(tmp_path, "t.txt", text).summaries("table")["loglik"].printed.text == "-90.5"


def test_a_heading_over_levels_may_have_its_empty_cells_filled(tmp_path):
    rows = ("", "OR"), ("Age", "1·05"), ("Stage", "··"), ("&emsp;1", "1 (ref)"), ("&emsp;2", "3·87")
    table = table_in(tmp_path, "t.html", "<table>" + "".join(f"<tr><td>{a}<td>{b}" for a, b in rows))
    assert [(cell.heading, cell.label) for cell in table.cells] == [("", "Age"), ("Stage", "2")]


def test_values_of_a_model_that_took_over_the_name_are_not_those_of_the_printed_one(tmp_path):
    later = "> AIC(m)\n[1] 222.31\n> m <- update(m, . ~ . + lwt)\n> AIC(m)\n[1] 211.1\n> BIC(m)\n[1] 219.9\n"
    assert [c.printed.text for c in table_in(tmp_path, "t.txt", TIDY + later).cells if not c.label] == [
        "222.31"
    ]


def test_a_page_may_end_between_an_estimate_and_its_error(tmp_path):
    text = "| (1) | (2)\nx | {s.x.b} | {f.x.b}\n| ({s.x.se}) | ({f.x.se})\nage | {s.age.b} | {f.age.b}\n"
    text += "| (1) | (2)\n| ({s.age.se}) | ({f.age.se})\n"
    text += "Constant | {s.c.b} | {f.c.b}\n| ({s.c.se}) | ({f.c.se})"
    assert audit_of(tmp_path, text).counts["match"] == numbers_in(text)


@pytest.mark.parametrize(
    ("caption", "foreign"), [("TABLE IV PROBIT", ""), ("Table 4: IV probit", "instrumental-variable")]
)
def test_a_roman_four_names_no_instrument(caption, foreign):
    assert described(caption).foreign == foreign


def test_stars_may_be_set_beside_the_adjusted_ratios_alone(tmp_path):
    table = table_in(tmp_path, "t.csv", ",COR,AOR\nx,1.71,1.52*\nage,1.03,0.97\n* p<0.05")
    assert [(c.model, c.printed.text) for c in table.cells if c.printed.is_stars] == [
        ("AOR", "*"),
        ("AOR", ""),
    ]


def test_a_row_at_the_foot_may_state_two_statistics(tmp_path):
    text = "| Coef. | St.Err. | t | p\nx | {s.x.b} | {s.x.se} | {s.x.z} | {s.x.p}\n"
    text += "Mean dependent var | 0.575 | SD dependent var | 0.494\n"
    text += "Pseudo r-squared | {s.r2} | Number of obs | {s.n}"
    counts = audit_of(tmp_path, text, SMALL).counts
    assert (counts["match"], counts["cells"]) == (6, 8)


def html_table(folder, *rows):
    return table_in(
        folder, "t.html", "<table>" + "".join("<tr><td>" + row.replace("|", "<td>") for row in rows)
    )


def test_statistics_that_repeat_make_the_models_wherever_their_names_reach(tmp_path):
    top = "<td colspan=2>Block 1<td colspan=4>Block 2", "|B|SE|OR|B|SE|OR"
    table = html_table(tmp_path, *top, "x|0.46|0.04|1.59|0.47|0.05|1.60")
    assert [cell.model for cell in table.cells] == ["Block 1"] * 3 + ["Block 2"] * 3


def test_the_rest_of_a_heading_spans_no_statistic_that_is_named_above_it(tmp_path):
    table = html_table(tmp_path, "|Adjusted|p", "<td colspan=2>OR (95% CI)", "x|1.46 (1.35–1.58)|0.048")
    assert [cell.statistic.name for cell in table.cells] == ["odds_ratio", "or_ci_low", "or_ci_high", "p"]


def test_stars_may_wrap_beside_a_label_that_does(tmp_path):
    table = html_table(tmp_path, "|B|SE", "Distance in|-0.009*|0.001", "metres|**|")
    assert [(c.label, c.printed.text) for c in table.cells if c.printed.is_stars] == [
        ("Distance in metres", "***")
    ]


def test_commas_within_intervals_make_no_delimited_file(tmp_path):
    text = "Term Estimate 95% CI Pr(>|z|)\n" + "".join(f"{t} 0.47 (0.39, 0.55) 0.001\n" for t in "abc")
    assert [cell.statistic.name for cell in table_in(tmp_path, "t.txt", text).cells] == [
        "estimate",
        "ci_low",
        "ci_high",
        "p",
    ] * 3


def test_pandocs_markdown_has_its_own_dashes_and_line_breaks(tmp_path):
    table = table_in(tmp_path, "t.md", "            Model 1\nConstant    --0.647\\*\\\n            (0.236)\n")
    assert [cell.printed.number for cell in table.cells] == [-0.647, 1, 0.236]


def test_an_interval_may_wrap_in_a_typed_table_without_rules(tmp_path):
    text = "Term      OR (95% CI)\nStudent   1.499\n          (1.197 to\n          1.878)\nAge       1.733\n"
    assert [c.printed.number for c in table_in(tmp_path, "t.txt", text).cells] == [1.499, 1.197, 1.878, 1.733]


def test_the_dash_of_a_reference_is_no_sign_of_the_level_below(tmp_path):
    rows = "Term  Level      OR", "Age   years    1.01", "Sex   Female      -", "      Male     0.98"
    cells = table_in(tmp_path, "t.txt", "\n".join(rows)).cells
    assert [(cell.label, cell.printed.number) for cell in cells] == [("Age years", 1.01), ("Sex Male", 0.98)]
