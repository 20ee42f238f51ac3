"""Plain text: the output of statistical programs, and tables typed with spaces or tabs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, islice, takewhile
from typing import NamedTuple

from reprobit.published.grid import Grid, GridCell, Place
from reprobit.published.readers.alignment import aligned_rows
from reprobit.published.readers.assembly import GridBuilder, grid_cell, shown
from reprobit.published.readers.limits import MAX_GRID_CELLS, MAX_LINES, check_limit
from reprobit.published.readers.pasted import pasted_tables, rejoined
from reprobit.published.readers.phrases import DECIMAL, TextLine
from reprobit.published.readers.programs import Output, outputs, program_of
from reprobit.published.readers.r_objects import as_plain_tables, unwrapped
from reprobit.published.readers.ragged import realigned
from reprobit.published.readers.regions import Region, table_regions
from reprobit.published.readers.stated_facts import stated_facts
from reprobit.published.readers.surroundings import CAPTION, LIKE_A_NOTE, NOTE
from reprobit.published.readers.typed_lines import PlacedText, plain_line, text_lines
from reprobit.published.readers.wrapping import with_whole_cells

_KNITTED = re.compile(r"^ {0,8}(?:#(?:#|R?>)?|//)(?: |$)")
_STEP = re.compile(r"(Step \d+\S*) (.+)")
_NO_OUTPUT = re.compile(r"-*more-*| *The SAS System +\d+|.* \d\d:\d\d \w+day, \w+ +\d+, \d{4}[ \d]*")
"""A pager's prompt, and the head of a page of SAS."""
_VALUE = re.compile(r"(?<![\w.-])-?\d+\.\d+(?:e[-+]\d+)?(?![\w.])")
_MOST_NOTES = 20


class _Remark(NamedTuple):
    """A line outside the tables."""

    facts: list[tuple[GridCell, GridCell]]
    text: str
    after_gap: bool


def read_console(text: str) -> list[Grid]:
    """The tables of a plain text file."""
    return typed_grids((line, Place(line=number)) for number, line in enumerate(text.split("\n"), 1))


def typed_grids(lines: Iterable[PlacedText]) -> list[Grid]:
    """The tables in lines of text, each with what the program printed around it."""
    rows = [
        (_KNITTED.sub("", text.replace("\u00a0", " ")), place) for text, place in islice(lines, MAX_LINES + 1)
    ]
    check_limit(len(rows), MAX_LINES, "lines")
    check_limit(sum(text.count(".") for text, _ in rows), MAX_GRID_CELLS, "numbers")
    grids: list[Grid] = []
    earlier: list[str] = []
    told = 0
    for output in outputs(rows):
        text = "\n".join(text for text, _ in output.rows)
        program = program_of(text) or output.program
        found = (
            list(_output_grids(realigned(output.rows), program))
            if DECIMAL.search(text) or "<dbl>" in text
            else []
        )
        if found:
            found[0] = replace(found[0], earlier_commands=tuple(earlier))
            grids += [replace(grid, command=output.command, program=program) for grid in found]
            earlier, told = [], 0
        elif output.command:
            earlier.append(output.command)
            if output.program in ("r", "statsmodels") and (facts := _lone_values(output)):
                since, told = tuple(earlier[told:]), len(earlier)
                grids.append(
                    Grid(
                        (),
                        facts=facts,
                        command=output.command,
                        earlier_commands=since,
                        program=output.program,
                    )
                )
    return grids


def _lone_values(output: Output) -> tuple[tuple[GridCell, GridCell], ...]:
    """What a command such as `AIC(m)` prints outside any table, as facts under the function's name."""
    name = re.sub(r"^(\w+)\([\w.]+\)$", r"\1", output.command)[:80]
    return tuple(
        (grid_cell(name, place), grid_cell(value, place))
        for text, place in output.rows[:_MOST_NOTES]
        for value in _VALUE.findall(text)
    )


def _output_grids(rows: list[PlacedText], program: str) -> Iterator[Grid]:
    runs = [(tabs, list(run)) for tabs, run in groupby(rows, lambda row: "\t" in row[0])]
    spaced: list[PlacedText] = []
    for at, (tabs, run) in enumerate(runs):
        if tabs and sum(bool(re.search(r"\t *[-−(\[<]?\d*[.,]\d", text)) for text, _ in run) > 1:
            yield from _spaced_grids(spaced, program)
            builder = GridBuilder()
            for text, place in run:
                builder.add_row(grid_cell(part, place) for part in text.split("\t"))
            yield _between(builder, run[0][1], spaced[-6:], runs[at + 1][1][:6] if at + 1 < len(runs) else [])
            spaced = []
        else:
            spaced += run
    yield from _spaced_grids(spaced, program)


def _spaced_grids(rows: list[PlacedText], program: str) -> Iterator[Grid]:
    rows, done = rejoined(rows), 0
    for start, end, builder in pasted_tables(rows):
        yield from _with_remarks(_spaced_parts(rows[done:start], program), program)
        yield _between(builder, rows[start][1], rows[done:start][-6:], rows[end : end + 6])
        done = end
    yield from _with_remarks(_spaced_parts(rows[done:], program), program)


def _between(builder: GridBuilder, place: Place, above: list[PlacedText], below: list[PlacedText]) -> Grid:
    """The grid, with its caption and notes from the lines around it."""
    before, after = ([text for text, _ in lines if text.strip()] for lines in (above, below))
    starts = (" ".join(before[-2:]), "".join(before[-1:]), *after[:1])
    caption = next(filter(CAPTION.match, starts), "")
    title = "".join(text for text in before[-1:] if len(text) < 100)
    return builder.grid(place, caption or title, (t for t in after if NOTE.match(t) or LIKE_A_NOTE.match(t)))


def _spaced_parts(rows: list[PlacedText], program: str) -> Iterator[Grid | _Remark]:
    rows = [(plain_line(text), place) for text, place in as_plain_tables(rows)]
    rows = [row for row in rows if not _NO_OUTPUT.fullmatch(row[0])]
    rows = unwrapped(rows) if program in ("r", "") else rows
    stated = [stated_facts(text, program) for text, _ in rows]
    plain = [not facts and rest == text for (facts, rest), (text, _) in zip(stated, rows, strict=True)]

    def is_row(at: int) -> bool:
        return 0 <= at < len(rows) and plain[at] and any(n.has_values for n in text_lines([rows[at]]))

    def is_tabular(at: int) -> bool:
        """A line such as `Controls: Yes` or `y = 1` stays a row among its neighbours."""
        heads = rows[at - 1][0].endswith("---") and re.fullmatch(r" *\w+ = \w+", rows[at][0])
        return plain[at] or (is_row(at + 1) and (bool(heads) or is_row(at - 1)))

    for tabular, run in groupby(range(len(rows)), is_tabular):
        if tabular:
            yield from _tables_and_remarks([rows[at] for at in run], program)
            continue
        for at in run:
            (facts, rest), place = stated[at], rows[at][1]
            cells = [(grid_cell(name, place), grid_cell(value, place)) for name, value in facts]
            yield _Remark(cells, rest, not at or not rows[at - 1][0])


def _tables_and_remarks(rows: list[PlacedText], program: str) -> Iterator[Grid | _Remark]:
    def remarks(between: list[TextLine]) -> Iterator[_Remark]:
        kept = (line for line in between if line.words and (line.has_decimals or not line.has_values))
        return (_Remark([], line.text, line.gap > 0) for line in kept)

    lines, done = list(text_lines(rows, program == "stata")), 0
    for region in table_regions(lines):
        if region.end - region.start == 1 and lines[region.start].phrases[-1].loose:
            continue  # a sentence that ends with a number
        yield from remarks(lines[done : region.top])
        yield _grid(lines, region, program)
        done = region.bottom
    yield from remarks(lines[done:])


def _grid(lines: list[TextLine], region: Region, program: str) -> Grid:
    builder = aligned_rows(lines[region.start : region.end])
    if not program:
        builder = with_whole_cells(builder)
    if any(_STEP.fullmatch(row[0].text) for row in builder.rows):  # SPSS's step is a column of its own
        for row in builder.rows:
            step = _STEP.fullmatch(row[0].text)
            texts = step.groups() if step else ("", row[0].text)
            row[:1] = [GridCell(texts[0], row[0].place), GridCell(texts[1], row[0].place, row[0].span)]
    return builder.grid(lines[region.start].place, region.caption, region.notes)


def _with_remarks(parts: Iterable[Grid | _Remark], program: str) -> list[Grid]:
    """R prints a model's statistics after its table. The others print them before, but for a footing."""
    grids: list[Grid] = []
    waiting: list[_Remark] = []
    for part in parts:
        if isinstance(part, _Remark):
            waiting.append(part)
            continue
        title = part.caption
        if waiting and not title and not waiting[-1].facts and not waiting[-1].text.startswith("("):
            title = waiting.pop().text
        if grids and program != "statsmodels":
            gaps = (at for at, remark in enumerate(waiting) if remark.after_gap and program != "r")
            footing = next(gaps, len(waiting))
            grids[-1], waiting = _remarked(grids[-1], waiting[:footing]), waiting[footing:]
        first = next((at for at, remark in enumerate(waiting) if remark.facts), None)
        about = waiting[-1:] if first is None else waiting[max(first - 1, 0) :]
        if not title and first is not None:
            title = waiting[first].text or about[0].text
        about = [remark._replace(text="") if remark.text == title else remark for remark in about]
        grids.append(_remarked(replace(part, caption=shown(title)), about if program else []))
        waiting = []
    stating = [remark.facts[0][0].place for remark in waiting if remark.facts]
    if not grids and stating and program in ("stata", "r"):  # `estat gof` and `glance` print no table
        grids.append(Grid((), place=stating[0]))
    if not program:  # as notes, these are checked only under a single model
        facts = (fact for remark in takewhile(lambda remark: remark.facts, waiting) for fact in remark.facts)
        waiting = [_Remark([], f"{name.text} = {value.text}", False) for name, value in facts]
    if grids:
        grids[-1] = _remarked(grids[-1], waiting)
    return grids


def _remarked(grid: Grid, remarks: list[_Remark]) -> Grid:
    notes = [shown(remark.text) for remark in remarks if remark.text][:_MOST_NOTES]
    facts = (fact for remark in remarks for fact in remark.facts)
    return replace(grid, facts=(*grid.facts, *facts), notes=(*grid.notes, *notes))
