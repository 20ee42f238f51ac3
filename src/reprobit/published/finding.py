"""The regression tables of a file, and the choice among them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from reprobit.errors import InputError
from reprobit.published.grid import Grid, GridCell
from reprobit.published.layout.models import Hints
from reprobit.published.layout.step import lay_out
from reprobit.published.model_blocks import by_model, is_regression, joined
from reprobit.published.printed_table import PrintedTable
from reprobit.published.readers import read_grids
from reprobit.published.readers.programs import program_of
from reprobit.published.readers.r_objects import GLANCE
from reprobit.published.readers.surroundings import CAPTION
from reprobit.published.vocabulary import squeezed

MAX_CELLS = 25_000

_LATER_PANEL = re.compile(r"(?:Panel|PANEL) [B-H2-9]\b|\([b-h]\) \w")


def read_tables(path: str | Path, hints: Hints | None = None) -> list[PrintedTable]:
    """The file's regression tables, in order. Raises InputError if it has none."""
    hints = hints or Hints()
    grids = [
        part
        for grid in _continued(read_grids(Path(path), hints.spec.sheet))
        for part in _unstacked(_with_glance(grid))
    ]
    small = [grid for grid in grids if not _is_too_large(grid)]
    laid_out = [table for table in by_model([lay_out(grid, hints) for grid in small]) if table.cells]
    tables = [table for table in laid_out if is_regression(table)]
    if not tables and len(grids) == 1:
        tables = [table for table in laid_out if any(cell.is_known for cell in table.cells)] or laid_out
    if not tables:
        raise InputError(_nothing_found(grids))
    return [replace(table, number=number) for table, number in zip(tables, _numbers(tables), strict=True)]


def _number_in(caption: str) -> str:
    found = CAPTION.match(caption)
    return (found and found["number"]) or ""


def _numbers(tables: Sequence[PrintedTable]) -> Iterator[str]:
    """The numbers in the captions, or else positions. Beside printed numbers, a position starts with `#`."""
    printed = [_number_in(table.caption) for table in tables]
    counts = Counter(printed)
    for at, number in enumerate(printed, 1):
        yield number if number and counts[number] == 1 else f"{'#' * any(printed)}{at}"


def _continued(grids: Sequence[Grid]) -> list[Grid]:
    """The grids, with each that repeats or continues the caption before it joined to that table."""
    whole: list[Grid] = []
    for grid in grids:
        last = whole[-1] if whole else Grid(())
        numbers = {_number_in(last.caption), _number_in(grid.caption)} - {""}
        says_so = re.search(r"\bcont(inued|'d|\.)\W*$", grid.caption, re.I) and len(numbers) < 2
        if is_panel := bool(_number_in(last.caption) and _LATER_PANEL.match(grid.caption)):
            grid = Grid(((GridCell(grid.caption, grid.place),),)).above(grid)
        goes_on = whole and not grid.program and (says_so or is_panel or "" != grid.caption == last.caption)
        goes_on = goes_on or (
            "std.error" in last.texts(1) and len(grid.rows) == 2 and not grid.command and _has_glance(grid)
        )
        whole.append(whole.pop().above(grid) if goes_on else grid)
    return whole


def _has_glance(grid: Grid) -> bool:
    return len(grid.rows) > 1 and any(GLANCE.fullmatch(cell.text) for cell in grid.rows[-2])


def _with_glance(grid: Grid) -> Grid:
    """The grid, with the one row that broom's `glance` gives below that of `tidy` as facts."""
    if not _has_glance(grid) or "std.error" not in grid.texts(3):
        return grid
    facts = [pair for pair in zip(*grid.rows[-2:], strict=False) if pair[0].text]
    return replace(grid, rows=grid.rows[:-2], facts=(*grid.facts, *facts))


def _is_long(grid: Grid) -> bool:
    return "printed" in map(squeezed, grid.texts(20))


def _is_too_large(grid: Grid) -> bool:
    """Such a grid is data. A workbook may have it beside the table."""
    return len(list(grid.texts())) > MAX_CELLS and not _is_long(grid)


def _nothing_found(grids: Sequence[Grid]) -> str:
    if any(map(_is_too_large, grids)):
        return f"a regression table may have {MAX_CELLS:,} cells. Is this the data file?"
    if any(map(_is_long, grids)):
        return "the table has no numbers."
    seen = "; ".join(f"{grid.caption or 'a table'} ({grid.place})".removesuffix(" ()") for grid in grids[:5])
    return (
        "no row has a label and numbers under a heading, as a regression table has: a row for each term, "
        "with a column for each model or each statistic. "
        f"{f'Found: {seen}.' if grids else 'No table was found.'}"
    )


def choose_table(tables: Sequence[PrintedTable], which: str | tuple[str, ...] | None = None) -> PrintedTable:
    """The table with this number, or with these words in its caption. Several are joined into one."""
    if isinstance(which, tuple):
        return side_by_side([choose_table(tables, each) for each in which or (None,)])
    found = list(tables)
    if which:
        numbered = CAPTION.fullmatch(which) and _number_in(which)
        number = (numbered or which).casefold()
        words = set(re.findall(r"\w+", which.casefold()))
        found = [table for table in tables if table.number.casefold() == number] or [
            table
            for table in tables
            if not which.lstrip("#").isdecimal()
            and not numbered
            and words <= set(re.findall(r"\w+", _title(table).casefold()))
        ]
    if len(found) == 1:
        return found[0]
    problem = f"{len(found) or 'no'} regression tables {f'fit {which!r}' if which else 'were found'}"
    raise InputError(
        f"{problem}. Choose one with `published.table` or --table, by its number or words of its caption:\n"
        + table_list(found or tables)
    )


def table_list(tables: Sequence[PrintedTable]) -> str:
    """A line for each table, with its number, its caption, its models and its place."""
    lines = []
    for table in tables:
        facts = [f"{len(table.models)} model{'s' * (len(table.models) > 1)}", str(table.place)]
        lines.append(
            f"  {table.number}: {_title(table)[:100] or 'no caption'} ({', '.join(filter(None, facts))})"
        )
    return "\n".join(lines)


def _title(table: PrintedTable) -> str:
    return " ".join(filter(None, (table.caption, table.models[0].description.command, table.place.sheet)))


def _unstacked(grid: Grid) -> Iterator[Grid]:
    """The tables of a sheet that has several, each under a caption such as `Table 2`."""
    starts, numbers = [0], [""]
    for at, row in enumerate(grid.rows):
        texts = [cell.text for cell in row if cell.text]
        number = len(texts) == 1 and CAPTION.match(texts[0]) and (_number_in(texts[0]) or texts[0])
        if number and number != numbers[-1]:
            starts += [at] if numbers[-1] else []
            numbers.append(number)
    if len(starts) == 1:
        yield grid
        return
    for start, end in zip(starts, [*starts[1:], len(grid.rows)], strict=True):
        rows, rules = grid.rows[start:end], frozenset(at - start for at in grid.rules if start <= at < end)
        place = next((cell.place for row in rows for cell in row), grid.place)
        program = program_of(" ".join(Grid(rows).texts(8)))
        yield replace(grid, rows=rows, rules=rules, place=place, caption="", program=program)


def side_by_side(tables: Sequence[PrintedTable]) -> PrintedTable:
    """One table with the models of all. Each model's name then starts with its table's number."""
    if len(tables) == 1:
        return tables[0]
    starred = [table for table in tables if any(cell.printed.is_stars for cell in table.cells)]
    levels = {mark: level for table in starred for mark, level in table.stars.items()}
    if any(levels[mark] != level for table in starred for mark, level in table.stars.items()):
        raise InputError("the tables give their stars different levels. Audit them one at a time.")
    names = [
        {m.name: f"table {t.number}" + f" {m.name}" * (len(t.models) > 1) for m in t.models} for t in tables
    ]
    return replace(joined(tables, names), stars=levels or tables[0].stars)
