"""The whole layout step for one grid: its blocks, notes and facts become one printed table."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from reprobit.published.echo import command_description, printed_family
from reprobit.published.grid import Grid, GridCell
from reprobit.published.layout.headings import is_model_number, statistics_in
from reprobit.published.layout.leftovers import UNPLACED, with_every_number
from reprobit.published.layout.lines import (
    HeadedBlock,
    Line,
    Spot,
    heading_at,
    lines_of,
    parted,
)
from reprobit.published.layout.long import long_cells
from reprobit.published.layout.models import CRUDE, Draft, Hints, drafts_in
from reprobit.published.layout.roles import Conventions, with_blank_stars, with_one_role
from reprobit.published.layout.special_cells import with_exceptions, with_stars_for, with_unstarred_intercepts
from reprobit.published.layout.third_numbers import with_likely_ratios, with_own_tests, with_third_numbers
from reprobit.published.layout.turning import under_corners, upright
from reprobit.published.layout.whole_model import block_cells, fact_cells, noted_statistics, with_paired_facts
from reprobit.published.notes import (
    about_this_table,
    bracket_meanings,
    described,
    families_in,
    has_disordered_legend,
    in_hundredths,
    one_tailed_rows,
    speaks_for_all,
    star_levels,
    stars_for_other_marks,
)
from reprobit.published.printed import decimal_mark, printed_stars
from reprobit.published.printed_table import (
    UNNAMED,
    USUAL_STARS,
    Cell,
    Description,
    PrintedModel,
    PrintedTable,
    Slot,
)
from reprobit.published.vocabulary import (
    is_intercept,
    squeezed,
    statistic_of,
    summary_named,
)

_FAMILIES = ("coefficient", "odds_ratio", "ame", "mem")
_SOFTWARE = {"rms": "r", "gretl": "", "eviews": ""}
_TESTS_OF_TERMS = re.compile(r"type (?:3|iii)|joint tests|analysis of effects", re.I)
_OUTCOME = re.compile(r"dep(endent)?var(iables?)?|dv|outcome|response(variable)?(events)?")
_MODEL_KIND = re.compile(r"model|estimat(or|ion)|method|family|link(function)?|(nameof)?distribution")


def lay_out(grid: Grid, hints: Hints) -> PrintedTable:
    """The grid's models and cells. A grid without numbers gives a table without cells."""
    table = whole = _laid_out(grid, hints)
    if table.layout == "long":
        return table
    if hints.spec.ignore:
        whole = _laid_out(grid, replace(hints, spec=hints.spec.model_copy(update={"ignore": ()})))
    return with_every_number(table, whole)


def _laid_out(grid: Grid, hints: Hints) -> PrintedTable:
    grid = with_paired_facts(grid)
    lines = lines_of(grid)
    if (cells := long_cells(lines, hints.spec.decimal)) is not None:
        cells = [replace(c, model=c.model or UNNAMED) for c in cells if not hints.ignores(c.label)]
        models = tuple(PrintedModel(name, (name,)) for name in dict.fromkeys(cell.model for cell in cells))
        notes = tuple(" ".join(line.texts) for line in lines if len(line.texts) == 1)
        return _with_stars(PrintedTable("long", cells, models=models, notes=notes, place=grid.place), hints)
    parts = parted(lines)
    texts = (grid.caption, parts.title * (not grid.caption or not grid.program), *parts.notes, *grid.notes)
    caption = grid.caption or parts.title
    notes = tuple(dict.fromkeys(" ".join(text.split()) for text in texts if text not in ("", caption)))
    if legend := stars_for_other_marks((caption, *notes)):
        lines = lines_of(with_stars_for(legend, grid))
        parts = parted(lines)
    may_turn = grid.program in ("", "r")
    blocks = parts.blocks if grid.program else under_corners(parts.blocks)
    blocks = [part for block in blocks for part in (upright(block) if may_turn else [block])]
    conventions = _conventions(grid, lines, (caption, *notes), hints)
    drafts = _drafts(grid, caption, lines, blocks, conventions, hints)
    if drafts and (grid.program == "r" or not (grid.facts or grid.command or grid.program == "sas")):
        grid = _with_noted_facts(grid, notes, drafts, conventions.decimal)
    general = described(". ".join((caption, *notes)))
    # A note may mention another kind of model in passing.
    general = replace(
        general, foreign=described(caption).foreign, software=_SOFTWARE.get(grid.program, grid.program)
    )
    general = command_description(grid.command, grid.earlier_commands).over(general)
    if not any("III" in draft.headings for draft in drafts):  # no Roman four
        for draft in drafts:
            draft.remarks += [("Estimator", "2SLS")] * ("IV" in draft.headings)
    models = tuple(
        PrintedModel(
            name, d.headings, _description(d, general), tuple(d.remarks), tuple(d.base_rows), d.variable
        )
        for name, d in zip(_names(drafts), drafts, strict=True)
    )
    wide = any(draft.has_named_columns for draft in drafts)
    cells = [replace(c, model=m.name) for m, d in zip(models, drafts, strict=True) for c in d.cells]
    cells = with_likely_ratios(sorted(cells, key=lambda cell: cell.slot or Slot(0, 0, 0)))
    cells = with_exceptions(cells, models, grid.program if wide else "", " ".join((caption, *notes)))
    grids = (replace(grid, facts=()), *[Grid(grid.facts)] * bool(grid.facts))
    layout, cells = (
        ("wide", with_own_tests(cells)) if wide else ("journal", with_one_role(with_third_numbers(cells)))
    )
    table = PrintedTable(
        layout, cells, models=models, grids=grids, caption=caption, notes=notes, place=grid.place
    )
    return _with_stars(table, hints)


def _drafts(
    grid: Grid,
    caption: str,
    lines: list[Line],
    blocks: list[HeadedBlock],
    conventions: Conventions,
    hints: Hints,
) -> list[Draft]:
    """The grid's models. The first adjusted one also has what a program prints beside its terms."""
    of_terms = [block for block in blocks if not grid.program or _has_terms(block, grid)]
    drafts = _merged([drafts_in(block, conventions, grid.program, hints, caption) for block in of_terms])
    if grid.program == "r" and any(is_intercept(spot.text) for line in lines[:1] for spot in line.spots[1:]):
        drafts = [_as_equations(drafts, caption)]
    if not drafts and not grid.program and not grid.facts:
        return []
    drafts = drafts or [Draft(())]
    main = next((draft for draft in drafts if not draft.variable), drafts[0])
    for others in [b.top + b.body for b in blocks if b not in of_terms] if of_terms else [lines]:
        main.cells += block_cells(grid, caption, others, conventions.decimal)
    for number, pair in enumerate(grid.facts):
        name, value = (Spot(cell, Slot(1, number, at)) for at, cell in enumerate(pair))
        if not hints.ignores(name.text):
            cells = list(fact_cells(name, value, grid.command, conventions.decimal))
            main.cells += cells
            main.remarks += [] if cells else [(name.text, value.text)]
    return drafts


def _with_noted_facts(grid: Grid, notes: Sequence[str], drafts: Sequence[Draft], decimal: str) -> Grid:
    """The grid with what its notes state, such as `AIC = 229`, as facts. Their cells go to the drafts."""
    facts = list(grid.facts)
    own = [draft for draft in drafts if not draft.variable] or drafts
    for name, value in noted_statistics(notes):
        pair = GridCell(name, grid.place), GridCell(value, grid.place)
        spots = [Spot(cell, Slot(1, len(facts), at)) for at, cell in enumerate(pair)]
        reason = UNPLACED * (len(own) > 1)
        own[0].cells += [
            replace(c, reason=reason or c.reason) for c in fact_cells(spots[0], spots[1], "", decimal)
        ]
        facts.append(pair)
    return replace(grid, facts=tuple(facts))


def _has_terms(block: HeadedBlock, grid: Grid) -> bool:
    """Whether a block of a program's output is about the terms, and not the whole model."""
    roles = {
        s.role
        for line in block.top
        for at in range(1, len(line.spots))
        for s in statistics_in(heading_at(line, at))
    }
    if roles & {"estimate", "se", "ci_low"} or _TESTS_OF_TERMS.search(grid.caption):
        return True
    parts = [
        part for line in block.body for spot in line.spots if spot.has_decimals for part in spot.entry.parts
    ]
    starred = any(part.marks or part.bracket for part in parts)
    return any(is_intercept(line.spots[0].text) for line in block.body) or (starred and not roles)


def _conventions(grid: Grid, lines: Sequence[Line], texts: Sequence[str], hints: Hints) -> Conventions:
    spec, words = hints.spec, " ".join(texts)
    named = families_in(f"{texts[0]} {about_this_table(texts[1:])}")
    if "estimates" in spec.model_fields_set:
        families: tuple[str, ...] = (spec.estimates.replace("estimate", "coefficient"),)
    elif grid.program and (family := printed_family(grid.command or grid.caption)):
        families = (family,)
    elif grid.program not in ("", "r") or re.match(r"summary\(|.*~", grid.command):
        families = families_in(grid.caption) or ("coefficient",)
    elif named and speaks_for_all(words):
        # An intercept has no marginal effect, so the words may be about other numbers.
        has_intercept = any(is_intercept(line.spots[0].text) and line.has_numbers for line in lines)
        families = (*named, *["coefficient"] * (has_intercept and "odds_ratio" not in named))
    else:
        families = _FAMILIES
    brackets = bracket_meanings(texts)
    if spec.parentheses:
        brackets |= dict.fromkeys(("", "("), statistic_of("coefficient", spec.parentheses))
    numbers = (
        spot.text for line in lines if not _counts(line) for spot in line.spots[1:] if spot.has_numbers
    )
    return Conventions(
        families,
        brackets,
        spec.decimal or decimal_mark(numbers),
        grid.program != "r" and any("dF/dx" in line.texts for line in lines),
        in_hundredths(words),
    )


def _counts(line: Line) -> bool:
    named = summary_named(line.spots[0].text) if line.spots else None
    return named is not None and named.kind == "count"


def _merged(blocks: Sequence[Sequence[Draft]]) -> list[Draft]:
    """A later block goes on with the models that have its headings, unless it prints their terms again."""
    drafts: list[Draft] = []
    for block in blocks:
        earlier = list(drafts)
        for draft in block:
            keys = {(cell.row, cell.statistic.name) for cell in draft.cells}
            same = [d for d in earlier if draft.headings in (d.headings, d.headings[1:])]
            goes_on = same and keys.isdisjoint((cell.row, cell.statistic.name) for cell in same[-1].cells)
            if not goes_on:
                drafts.append(draft)
                continue
            same[-1].cells += draft.cells
            same[-1].remarks += draft.remarks
            same[-1].base_rows += draft.base_rows
    return drafts


def _as_equations(drafts: Sequence[Draft], caption: str) -> Draft:
    """R's `multinom` prints a row for each outcome, in one block of estimates and one of errors."""
    role = "se" if squeezed(caption).startswith("std") else "estimate"
    cells = [replace(cell, equation=" ".join(draft.headings)) for draft in drafts for cell in draft.cells]
    return Draft((), [cell.read_as(role=role) if cell.statistic.about else cell for cell in cells])


def _names(drafts: Sequence[Draft]) -> list[str]:
    """The headings that tell the models apart, or else their positions."""
    counts = Counter(heading for draft in drafts for heading in draft.headings)
    names = []
    for draft in drafts:
        telling = [h for h in draft.headings if counts[h] < len(drafts) or len(drafts) == 1]
        numbers = [h for h in telling if is_model_number(h) and counts[h] == 1]
        if draft.variable:
            numbers = [f"{' '.join(draft.headings[:-1])}: {draft.variable}"]
        names.append(" ".join(numbers[:1] or [h for h in telling if not _OUTCOME.fullmatch(squeezed(h))]))
    if len(drafts) == 1:
        return [names[0] or UNNAMED]
    return [n if n and names.count(n) == 1 else f"{n} ({at})".strip() for at, n in enumerate(names, 1)]


def _description(draft: Draft, general: Description) -> Description:
    """The column's own words come before those of the whole table."""
    if formula := dict(draft.remarks).get("Formula"):  # lme4 echoes no call
        general = general.over(command_description(formula))
    kinds = [text for label, text in draft.remarks if _MODEL_KIND.fullmatch(squeezed(label))]
    remarks = "; ".join(map(" ".join, draft.remarks))
    own = Description(level=draft.level, foreign_errors=described(remarks).foreign_errors)
    for text in (" ".join(draft.headings), *draft.headings, *kinds):
        own = own.over(replace(described(text), outcome=""))
    outcomes = [text for label, text in draft.remarks if _OUTCOME.fullmatch(squeezed(label))]
    pairs = zip(draft.headings, draft.headings[1:], strict=False)
    outcomes += [below for above, below in pairs if _OUTCOME.fullmatch(squeezed(above))]
    if outcomes and (not general.command or outcomes[0].startswith(general.outcome)):  # Stata abbreviates
        own = replace(own, outcome=outcomes[0])
    general = replace(general, terms=()) if draft.variable else general
    if own.link or own.family or own.foreign:
        general = replace(general, foreign=general.foreign * (general.foreign == "Bayesian"))
    if own.family == "linear" or own.foreign:
        general = replace(general, link="", family="")
    return own.over(general)


def _with_stars(table: PrintedTable, hints: Hints) -> PrintedTable:
    """The table with the levels of its stars, the absence of stars as cells, and its one-tailed rows."""
    notes = (f"{table.caption}.", *table.notes)
    declared = hints.spec.stars or dict(stars_for_other_marks(notes).values()) or star_levels(notes)
    weak = {c.printed.text for c in table.cells if c.printed.is_stars and c.printed.number == 0.5}
    footnotes = weak - set(declared) if declared else set()
    cells = [
        replace(c, printed=printed_stars("")) if c.printed.is_stars and c.printed.text in footnotes else c
        for c in table.cells
    ]
    cells = with_blank_stars(cells, {m.name for m in table.models if m.variable or CRUDE.search(m.name)})
    cells = _with_tails(
        cells if table.program else with_unstarred_intercepts(cells), one_tailed_rows(table.notes)
    )
    if len(declared) > 1 and re.search(r"outside the confidence interval", " ".join(notes)):  # texreg's
        limited = {(cell.model, cell.row) for cell in cells if cell.statistic.role == "ci_low"}
        reason = "Beside an interval, a star only says that it leaves out zero."
        cells = [
            replace(c, reason=reason) if c.printed.is_stars and (c.model, c.row) in limited else c
            for c in cells
        ]
    if not hints.spec.stars and has_disordered_legend(notes):
        reason = "The legend gives more stars to a weaker level. Declare `published.stars` if it errs."
        cells = [replace(c, reason=reason) if c.printed.is_stars else c for c in cells]
    if table.layout == "journal" and "." not in weak:  # fixest lists R's dot, and prints none above an error
        declared = {mark: level for mark, level in declared.items() if mark != "."}
    levels = declared or USUAL_STARS | dict.fromkeys(weak, 0.1)
    return replace(table, cells=cells, stars=levels, stars_declared=bool(declared))


def _with_tails(cells: list[Cell], rows: str | None) -> list[Cell]:
    if rows is None:
        return cells

    def is_named(cell: Cell) -> bool:
        label = squeezed(re.sub(r"\s*\(.*", "", cell.label))
        return not rows or (len(label) > 2 and (label in squeezed(rows) or squeezed(rows) in label))

    tests = [cell.statistic.role in ("stars", "p") for cell in cells]
    if any(map(is_named, cells)):
        return [replace(c, one_tailed=test and is_named(c)) for c, test in zip(cells, tests, strict=True)]
    reason = "The note declares one-tailed tests for some rows, and does not name them."
    return [replace(c, reason=reason) if test else c for c, test in zip(cells, tests, strict=True)]
