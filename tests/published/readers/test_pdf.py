import time

import pytest
from table_files import R_CONSOLE, R_ROWS, grids_of, pdf_of, row_texts, rows_at, rule_at, shown_at

from reprobit.errors import InputError

ROWS = [
    "| (1) | (2)",
    "Age | 0.031** | -0.019",
    "| (0.012) | (0.008)",
    "Union member |  | 1.250",
    "N | 1,204 | 987",
]
PROSE = "The effect is about 0.25 and we discuss it at length"
PICTURE = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID a EI Q\n"


def table_at(top, rows=ROWS, caption="Table 1: Turnout", columns=(72, 170, 230)):
    rules = rule_at(columns[0], columns[-1] + 40, top + 5) + rule_at(
        columns[0], columns[-1] + 40, top + 8 + 14 * len(rows)
    )
    return shown_at(columns[0], top, caption) * bool(caption) + rules + rows_at(top + 18, rows, columns)


def prose_at(x, top, lines):
    return "".join(shown_at(x, top + 12 * at, PROSE) for at in range(lines))


def read(folder, *pages):
    return grids_of(folder, "paper.pdf", pdf_of(*pages))


def test_a_table_between_paragraphs_has_its_caption_notes_and_page(tmp_path):
    note = shown_at(72, 290, "Notes: Standard errors are in paren-", size=8) + shown_at(
        72, 300, "theses.", size=8
    )
    (grid,) = read(
        tmp_path, prose_at(72, 72, 9), prose_at(72, 72, 9) + table_at(200) + note + prose_at(72, 330, 9)
    )
    assert row_texts(grid) == ROWS
    assert (grid.caption, grid.notes) == ("Table 1: Turnout", ("Notes: Standard errors are in parentheses.",))
    assert str(grid.rows[1][1].place) == "page 2"


@pytest.mark.parametrize("beside", ["prose", "table"])
def test_the_other_column_of_a_page_stays_out(tmp_path, beside):
    other = (
        prose_at(320, 95, 12)
        if beside == "prose"
        else table_at(100, caption="Table 2", columns=(320, 420, 480))
    )
    grids = read(tmp_path, table_at(100) + other)
    assert [row_texts(grid) for grid in grids] == [ROWS] * (1 + (beside == "table"))


def test_a_table_that_is_drawn_column_by_column_has_its_rows(tmp_path):
    columns = zip((72, 170, 230), zip(*(row.split("|") for row in ROWS), strict=True), strict=True)
    (grid,) = read(tmp_path, "".join(rows_at(100, cells, (x,)) for x, cells in columns))
    assert row_texts(grid) == ROWS


@pytest.mark.parametrize("turn", ["0 1 -1 0 800 0", "0 -1 1 0 -300 700"])
def test_a_rotated_table_is_read_beside_upright_text(tmp_path, turn):
    (grid,) = read(tmp_path, shown_at(72, 40, "A running head") + f"q {turn} cm {table_at(200)} Q")
    assert row_texts(grid) == ROWS


@pytest.mark.parametrize("caption", ["", "Table 1 (continued)"])
def test_a_table_that_goes_on_over_a_page_is_one_grid(tmp_path, caption):
    first = table_at(600, ROWS[:4]) + shown_at(300, 760, "7")
    more = ["|  | (0.310)", "Income |  | 0.500"]
    second = shown_at(90, 40, "8 The Journal of Tables") + table_at(80, more, caption, (90, 188, 248))
    (grid,) = read(tmp_path, first, second)
    assert row_texts(grid) == [*ROWS[:4], *more]
    assert (grid.caption, grid.rows[-1][2].place.page) == ("Table 1: Turnout", 2)


def test_the_next_pages_table_is_another_one(tmp_path):
    assert len(read(tmp_path, table_at(600), table_at(80, caption="Table 2: Votes"))) == 2


@pytest.mark.parametrize(
    ("sign", "text", "in_doubt"),
    [
        (shown_at(224.4, 188, "2", "signs"), "−0.500", False),
        (rule_at(224, 229, 185.5), "−0.500", False),
        (shown_at(225, 188, "2"), "20.500", False),
        (shown_at(224.4, 188, "2", "unseen"), "\ufffd0.500", True),
        (shown_at(220, 188, "~", "signs"), "\ufffd0.500", True),
    ],
    ids=["minus coded as 2", "minus drawn as a line", "a true 2", "2 of another font", "unknown sign"],
)
def test_a_sign_is_read_from_its_shape_or_else_doubted(tmp_path, sign, text, in_doubt):
    last = shown_at(72, 188, "Income") + sign + shown_at(230, 188, "0.500")
    cell = read(tmp_path, rows_at(118, ROWS, (72, 170, 230)) + last)[0].rows[-1][2]
    assert (cell.text, bool(cell.doubt)) == (text, in_doubt)


def test_superscripts_stay_with_their_numbers_and_headings_span_their_columns(tmp_path):
    heading = shown_at(200, 86, "Logit") + shown_at(300, 86, "Probit")
    rows = ["| (1) | (2) | (3)", "Age | 0.031 | 0.019 | 0.011", "Income | 0.500 | 0.400 | 0.300"]
    stars = shown_at(322.5, 124, "**", size=7)
    (grid,) = read(tmp_path, heading + rows_at(100, rows, (72, 170, 230, 300)) + stars)
    assert row_texts(grid) == ["| Logit <2> | Probit", *rows[:2], rows[2] + "^**"]


@pytest.mark.parametrize("parts", [("-12.3", "4"), ("-12.", "34"), ("-12", ".34")])
def test_cells_that_wrap_are_whole_with_their_signs_and_last_digits(tmp_path, parts):
    cells = [(72, "Years of", "schooling"), (170, *parts), (230, "-", "0.264**")]
    wrapped = "".join(shown_at(x, 188, first) + shown_at(x, 199, second) for x, first, second in cells)
    (grid,) = read(tmp_path, rows_at(118, ROWS, (72, 170, 230)) + wrapped)
    assert row_texts(grid) == [*ROWS, "Years of schooling | -12.34 | -0.264**"]


def test_stars_that_are_set_apart_stay_with_their_numbers(tmp_path):
    rows = ["| B | | SE", "Age | 0.031 | ** | 0.010", "Income | 0.500 | | 0.400"]
    assert row_texts(read(tmp_path, rows_at(100, rows))[0])[1:] == [
        "Age | 0.031 ** | 0.010",
        "Income | 0.500 | 0.400",
    ]


def test_a_tall_heading_does_not_start_a_column_of_the_page(tmp_path):
    cells = [(72, "Name of"), (170, "Voted in the last vote"), (230, "Gave money"), (290, "Gave time")]
    heading = "".join(
        shown_at(x, 100 + 11 * n, word) for x, text in cells for n, word in enumerate(text.split())
    )
    rows = ["Age | 0.031 | 0.019 | 0.011", "Income | 0.500 | 0.400 | 0.300"]
    (grid,) = read(tmp_path, heading + rows_at(160, rows, (72, 170, 230, 290)))
    assert row_texts(grid) == [" | ".join(text for _, text in cells), *rows]


def test_panels_are_rows_of_one_table(tmp_path):
    rows = [ROWS[0], "| A. Men", *ROWS[1:3], "B. Women", *ROWS[1:]]
    (grid,) = read(tmp_path, table_at(100, rows))
    assert row_texts(grid) == [ROWS[0], "A. Men <2>", *rows[2:]]


def test_an_open_bracket_in_a_heading_takes_no_number(tmp_path):
    rows = ["| coef | [0.025 | 0.975]", "Age | 0.031 | -2.721 | 0.050", "Income | 0.500 | 0.400 | 0.600"]
    assert row_texts(read(tmp_path, rows_at(100, rows))[0]) == rows


def test_output_in_a_typewriters_font_is_read_as_a_console(tmp_path):
    typed = "".join(
        shown_at(72, 200 + 12 * at, line, "typed") for at, line in enumerate(R_CONSOLE.splitlines())
    )
    (grid,) = read(tmp_path, prose_at(72, 72, 9) + typed)
    assert (row_texts(grid), grid.program, grid.command[:3]) == (R_ROWS, "r", "glm")


def test_line_numbers_and_the_axes_of_a_figure_are_no_cells(tmp_path):
    numbered = "".join(
        shown_at(40, 52 + 12 * at, str(8 + at)) + shown_at(72, 52 + 12 * at, PROSE) for at in range(3)
    )
    axes = rows_at(400, ["1.0", "0.5", "0.0 | 0.2 | 0.4 | 0.6"])
    (grid,) = read(tmp_path, numbered + shown_at(40, 100, "11") + table_at(100) + axes)
    assert (grid.caption, row_texts(grid)) == ("Table 1: Turnout", ROWS)


@pytest.mark.parametrize(
    "page",
    [PICTURE, PICTURE + "3 Tr " + table_at(100), table_at(100) + prose_at(72, 300, 20) + PICTURE],
    ids=["no text", "invisible text", "text under the picture"],
)
def test_a_scan_is_refused_as_a_scan(tmp_path, page):
    with pytest.raises(InputError, match="page 1 is a scan"):
        read(tmp_path, page)


def test_a_damaged_pdf_is_refused(tmp_path):
    with pytest.raises(InputError, match="expected a complete PDF"):
        grids_of(tmp_path, "paper.pdf", b"%PDF-1.4\nnothing more")


def test_forty_full_pages_are_read_in_five_seconds(tmp_path):
    pages = [
        table_at(60, caption=f"Table {n}") + prose_at(72, 170, 48) + prose_at(320, 60, 57) for n in range(40)
    ]
    start = time.process_time()
    assert len(read(tmp_path, *pages)) == 40
    assert time.process_time() - start < 5


def test_a_heading_that_is_left_on_the_page_before_stays_with_its_table(tmp_path):
    columns = (72, 170, 230)
    (grid,) = read(
        tmp_path,
        prose_at(72, 72, 9) + rows_at(700, ["Term | Logit | Probit"], columns),
        rows_at(72, ROWS[1:], columns),
    )
    assert row_texts(grid) == ["Term | Logit | Probit", *ROWS[1:]]


def test_headings_that_are_set_flush_left_reach_up_to_the_next(tmp_path):
    rows = [
        "| Crude |  | Adjusted",
        "Term | OR | P | OR | P",
        *["Age | 0.95 (0.89-1.01) | 0.105 | 0.96 | 0.318"] * 2,
    ]
    (grid,) = read(tmp_path, table_at(100, rows, columns=(72, 130, 230, 280, 340)))
    assert [(cell.text, cell.span) for cell in grid.rows[0]] == [("", 1), ("Crude", 2), ("Adjusted", 2)]


def test_dots_that_lead_to_the_numbers_are_left_out(tmp_path):
    rows = [row.replace("Age |", "Age . . . . . . . |") for row in ROWS]
    assert row_texts(read(tmp_path, table_at(200, rows))[0]) == ROWS


def test_running_text_right_under_a_note_is_not_part_of_it(tmp_path):
    note = shown_at(72, 288, "Notes: Logit.", size=8)
    (grid,) = read(tmp_path, table_at(200) + note + prose_at(72, 300, 4))
    assert grid.notes == ("Notes: Logit.",)


def test_decimal_commas_without_a_zero_make_a_table(tmp_path):
    rows = ["| B | S.E.", "Age | -,800 | ,194", "Constant | 9,617 | ,725"]
    assert row_texts(read(tmp_path, table_at(200, rows))[0]) == rows


def test_headings_that_start_where_their_columns_do_are_cells_however_close(tmp_path):
    rows = ["| Adjusted odds ratio | p value", "Age | 0.45 | 0.29", "Union member | 0.93 | 0.73"]
    assert row_texts(read(tmp_path, table_at(200, rows, columns=(72, 170, 250.5)))[0]) == rows


def test_a_paragraph_that_follows_a_table_closely_is_no_note(tmp_path):
    assert read(tmp_path, table_at(200) + prose_at(72, 290, 5))[0].notes == ()


def test_a_number_that_is_broken_in_its_exponent_is_made_whole(tmp_path):
    rows = ["| OR | p", "Age | 0.45 | 9.9e-", "|  | 05", "Union member | 0.93 | 0.73"]
    assert row_texts(read(tmp_path, table_at(200, rows))[0])[1] == "Age | 0.45 | 9.9e-05"


def test_a_term_of_the_middle_model_alone_stays_in_its_column(tmp_path):
    rows = [
        "|  | Turnout",
        "| (1) | (2) | (3)",
        "Age | 0.031 | 0.032 | 0.033",
        "Union |  | 1.250",
        "Sex | 0.1 | 0.2 | 0.3",
    ]
    (grid,) = read(tmp_path, table_at(200, rows, columns=(72, 170, 230, 290)))
    assert row_texts(grid)[0] == "| Turnout <3>" and row_texts(grid)[3] == "Union |  | 1.250"


def test_a_sentence_between_the_rules_of_a_table_is_a_row(tmp_path):
    sentence = "Log likelihood = -51.5, and the sample has all those who were asked in both waves"
    rows = ["| B | SE", "Age | 0.45 | 0.29", "Union | 0.93 | 0.73", sentence, sentence, "Sex | 0.1 | 0.2"]
    rules = "".join(rule_at(72, 500, y) for y in (187, 204, 276))
    (grid,) = read(tmp_path, rows_at(200, rows, (72, 170, 230)) + rules)
    assert len(grid.rows) == len(rows) and row_texts(grid)[-1] == rows[-1]


def test_indented_reference_rows_leave_the_headings_above_them_in_the_table(tmp_path):
    top = rows_at(100, ["| OR | 95% CI", "Sex"], (72, 170, 230))
    levels = rows_at(128, ["Female | 1", "Male | 0.58 | 0.48 to 0.71"], (84, 170, 230))
    (grid,) = read(tmp_path, top + levels + rows_at(156, ["Age | 1.01 | 1.00 to 1.02"], (72, 170, 230)))
    assert row_texts(grid)[:3] == ["| OR | 95% CI", "Sex", "Female | 1"]


def test_the_first_line_of_a_heading_is_no_part_of_a_caption_that_stands_apart(tmp_path):
    rows = rows_at(104, ["| Adjusted OR", "| (95% CI)", "Age | 1.05", "Male | 2.53"], (72, 170))
    (grid,) = read(tmp_path, shown_at(72, 80, "Table 2. Odds of death") + rows)
    assert grid.caption == "Table 2. Odds of death" and "Adjusted OR" in row_texts(grid)[0]


def test_an_interval_may_wrap_beside_a_label_that_does(tmp_path):
    rows = [
        "| OR | 95% CI",
        "Age in | 1.048 | 1.019~",
        "years | | 1.078",
        "Male | 2.530 | 1.080~",
        "sex | | 5.930",
    ]
    (grid,) = read(tmp_path, rows_at(100, rows, (72, 170, 230)))
    assert [row[2].text for row in grid.rows[1:] if row[2:]] == ["1.019~ 1.078", "1.080~ 5.930"]
