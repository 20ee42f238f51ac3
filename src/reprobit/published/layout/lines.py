"""A grid as lines of equal width, sorted into a title, blocks of headings over a body, and notes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise

from reprobit.published.grid import Grid, GridCell
from reprobit.published.layout.entries import Content, entry_of
from reprobit.published.layout.headings import statistics_in
from reprobit.published.notes import is_note
from reprobit.published.printed_table import Slot
from reprobit.published.vocabulary import is_intercept, summary_named

_EMPTY = GridCell("")
_GROUPING = re.compile(r"model|y.level|response|outcome|equation", re.I)
_STATES_NUMBER = re.compile(r"[^=]{1,40}[=<] ?[-−<]?[\d.,]+")


@dataclass(frozen=True)
class Spot:
    """One position in a line."""

    cell: GridCell = _EMPTY
    slot: Slot | None = None
    covered: bool = False
    """Whether the cell began further left."""

    @property
    def text(self) -> str:
        """On one line, and empty where the cell began further left."""
        return "" if self.covered else " ".join(self.cell.text.split())

    @property
    def entry(self) -> Content:
        """What the text holds."""
        return entry_of("" if self.covered else self.cell.text)

    @property
    def has_numbers(self) -> bool:
        """Whether the text is one number or several."""
        return self.entry.kind == "numbers"

    @property
    def has_decimals(self) -> bool:
        """Whether the text has numbers that are no mere counts."""
        return self.has_numbers and bool(re.search(r"[.,·]\d|\d[eE][-+−]?\d|\*", self.text))


@dataclass(frozen=True)
class Line:
    spots: tuple[Spot, ...]
    ruled: bool = False
    """Whether a horizontal rule stands above."""

    @property
    def texts(self) -> list[str]:
        """Those that are not empty."""
        return [spot.text for spot in self.spots if spot.text]

    @property
    def has_numbers(self) -> bool:
        """Whether any stand to the right of the first column."""
        return any(spot.has_numbers for spot in self.spots[1:])

    @property
    def is_of_errors(self) -> bool:
        """Whether it has no label, and only numbers in brackets."""
        return self.has_numbers and not self.spots[0].text and all(text[0] in "([" for text in self.texts)


@dataclass
class HeadedBlock:
    top: list[Line] = field(default_factory=list)
    body: list[Line] = field(default_factory=list)


@dataclass(frozen=True)
class Parted:
    title: str
    blocks: list[HeadedBlock]
    notes: list[str]


def lines_of(grid: Grid) -> list[Line]:
    """The grid's rows at one width, without the empty columns at its left."""
    rows = [
        [
            Spot(cell, Slot(0, number, at), covered=bool(further))
            for at, cell in enumerate(row)
            for further in range(cell.span)
        ]
        for number, row in enumerate(grid.rows)
    ]
    width = max(map(len, rows), default=0)
    rows = [row + [Spot()] * (width - len(row)) for row in rows]
    rows = _unindented(rows)
    body = [row for row in rows if any(spot.has_decimals for spot in row[2:])]
    if _counts_lines([row[0] for row in body]) and any(row[1].entry.kind == "words" for row in body):
        for row in body:
            row[0] = Spot()
    if body and not any(row[0].text for row in body) and any(row[1].entry.kind == "words" for row in body):
        # A sheet may have its titles in the first column, and the table beside them.
        rows = [[row[1], row[0], *row[2:]] if not row[1].cell.text else row for row in rows]
    order = _column_order(list(zip(*rows, strict=True)))
    named = statistics_in(rows[0][order[0]].text) if order else ()
    if named and named[0].role == "estimate" and all(row[order[0]].has_numbers for row in rows[1:]):
        rows = [[*row, Spot(GridCell(f"row {at}" * bool(at)))] for at, row in enumerate(rows)]  # no labels
        order.insert(0, width)
    return [
        Line(spots, number in grid.rules and not further)
        for number, row in enumerate(rows)
        for further, spots in enumerate(_unpacked(tuple(row[at] for at in order)))
    ]


def _unindented(rows: list[list[Spot]]) -> list[list[Spot]]:
    """The rows with their labels first, where empty cells under the corner's heading only indent them."""
    depth = rows[0][0].cell.span if rows and rows[0] and rows[0][0].text else 0
    labels = [[spot for spot in row[:depth] if spot.text] for row in rows]
    if depth < 2 or depth == len(rows[0]) or any(len(own) > 1 for own in labels):
        return rows
    if any(spot.has_decimals and not spot.entry.parts[0].is_interval for own in labels for spot in own):
        return rows
    moved = []
    for row, own in zip(rows, labels, strict=True):
        if own and own[0] is not row[0]:
            row = [
                replace(own[0], cell=replace(own[0].cell, indented=True)),
                *[Spot()] * (depth - 1),
                *row[depth:],
            ]
        moved.append(row)
    return moved


def _column_order(columns: Sequence[Sequence[Spot]]) -> list[int]:
    """The columns with the labels first, and without empty ones at their left."""
    words = [sum(spot.entry.kind == "words" for spot in column) for column in columns]
    start = next((at for at, column in enumerate(columns) if any(spot.text for spot in column)), 0)
    labels = [
        at for at, count in enumerate(words) if count > 2 and not any(s.has_numbers for s in columns[at])
    ]
    grouping = [at for at in labels if _GROUPING.fullmatch(next(s.text for s in columns[at] if s.text))]
    if not columns or words[start] >= sum(spot.has_decimals for spot in columns[start]):
        start *= any(words[start : start + 1])
        late = [at for at in grouping if any(s.has_decimals for column in columns[:at] for s in column)]
        return list(dict.fromkeys([*late, *range(start, len(columns))]))
    return list(
        dict.fromkeys([*grouping, *[at for at in labels if at not in grouping][:1], *range(len(columns))])
    )


def _counts_lines(column: Sequence[Spot]) -> bool:
    """Whether the column has the row names of a data frame."""
    found = [re.fullmatch(r"(\d{1,6})(?:\.0?)?", spot.text) for spot in column]
    numbers = [int(number[1]) for number in found if number]
    return len(numbers) == len(found) > 1 and all(b == a + 1 for a, b in pairwise(numbers))


def _unpacked(spots: tuple[Spot, ...]) -> list[tuple[Spot, ...]]:
    """The row as one for each of its terms, if people typed several into its cells, line by line."""
    texts = [[] if spot.covered else spot.cell.text.splitlines() for spot in spots]
    if not texts or (count := len(texts[0])) < 2:
        return [spots]
    entries = [[entry_of(line) for line in lines] for lines in texts[1:]]
    mains = [
        sum(bool(e.parts and e.parts[0].texts) and not e.parts[0].bracket for e in own) for own in entries
    ]
    if max(mains, default=0) < 2:
        return [spots]
    if any(own and (main != count or len(own) % count) for own, main in zip(entries, mains, strict=True)):
        doubt = "The cell holds the numbers of several rows, which cannot be told apart."
        return [tuple(replace(spot, cell=replace(spot.cell, doubt=doubt)) for spot in spots)]

    def share(spot: Spot, lines: list[str], at: int) -> Spot:
        size = len(lines) // count
        return replace(spot, cell=replace(spot.cell, text="\n".join(lines[at * size : (at + 1) * size])))

    return [
        tuple(share(spot, lines, at) for spot, lines in zip(spots, texts, strict=True)) for at in range(count)
    ]


def heading_at(line: Line, at: int) -> str:
    """The text above a column. Names that ran together are dealt out again, one to a column."""
    spot = line.spots[at]
    texts = [s.text for number, s in enumerate(line.spots) if s.text and (number or s.cell.span > 1)]
    names = [name for text in texts for name in _names_in(text) or [text]] if len(texts) < 20 else []
    if at and len(texts) < len(names) == len(line.spots) - 1:
        return names[at - 1]
    text = " ".join(spot.cell.text.split())
    if 1 < spot.cell.span == len(own := _names_in(text)):
        return own[sum(other.slot == spot.slot for other in line.spots[:at])]
    return text


@lru_cache(maxsize=1024)
def _names_in(text: str) -> tuple[str, ...]:
    """The text as names of statistics, each as long as can be. Empty if it has other words."""
    if statistics_in(text):
        return (text,)
    words = text.split()
    for cut in range(min(len(words) - 1, 3), 0, -1) if len(words) < 16 else ():
        if statistics_in(first := " ".join(words[:cut])) and (rest := _names_in(" ".join(words[cut:]))):
            return first, *rest
    return ()


def parted(lines: Sequence[Line]) -> Parted:
    """The lines sorted by their job. A heading in the middle of the table starts a new block."""
    last = max((at for at, line in enumerate(lines) if _has_entries(line)), default=-1)
    notes = [" ".join(line.texts) for at, line in enumerate(lines) if at > last or _is_note(line)]
    titles: list[str] = []
    blocks, started = [HeadedBlock()], False
    for line in (line for line in lines[: last + 1] if not _is_note(line)):
        block = blocks[-1]
        if started and _heads_again(line, block):
            blocks.append(block := HeadedBlock())
            _move_headings_down(blocks[-2], block)
            started = False
        if (
            blocks[1:]
            and block.top
            and not block.body
            and line.is_of_errors
            and any(s.has_decimals for s in line.spots)
        ):
            blocks[-2].body.append(line)  # a page ended between an estimate and its error
            continue
        started = started or _starts_body(line, bool(block.top)) or _is_first_base(line, block)
        if started or (block.top and not any(spot.text for spot in line.spots[1:])):
            block.body.append(line)
        elif any(spot.text for spot in line.spots[1:]):
            _add_heading(block, line)
        else:
            titles += line.texts
    if titles and re.match(r"panel\b", titles[-1], re.I):
        blocks[0].body.insert(0, next(line for line in lines if line.texts == titles[-1:]))
        titles.pop()
    blocks = [block for block in blocks if any(line.has_numbers for line in block.body)]
    return Parted(" ".join(titles), blocks, list(filter(None, notes)))


def _add_heading(block: HeadedBlock, line: Line) -> None:
    """A line that only fills the first columns, or says `Ref.`, may already belong to the body."""
    below_statistics = any(statistics_in(spot.text) for top in block.top for spot in top.spots[1:])
    names_level = line.spots[0].text and not any(spot.text for spot in line.spots[2:])
    marks_absence = all(spot.entry.kind in ("empty", "absent", "base") for spot in line.spots[1:])
    is_title = line.spots[0].text and len(set(line.texts)) == 1
    is_body = marks_absence or is_title or (below_statistics and names_level and len(line.spots) > 2)
    if block.top and not is_body:  # nothing spans the statistics that are named above it
        pairs = zip(line.spots, block.top[-1].spots, strict=True)
        line = replace(
            line, spots=tuple(Spot() if s.covered and statistics_in(up.text) else s for s, up in pairs)
        )
    (block.body if is_body else block.top).append(line)


def _has_entries(line: Line) -> bool:
    """Numbers, or a label with short words such as `Yes` beside it."""
    beside = [spot.text for spot in line.spots[1:] if spot.text]
    short = bool(beside and line.spots[0].text) and max(map(len, beside)) < 30
    return not _is_note(line) and (line.has_numbers or short)


def _is_note(line: Line) -> bool:
    if line.texts and all(map(_STATES_NUMBER.fullmatch, line.texts)):
        return any(summary_named(text.partition("=")[0].strip()) for text in line.texts[:1])
    if any(spot.has_decimals for spot in line.spots[1:]):
        return False
    text = " ".join(line.texts)
    stated = re.match(r"([^=]{1,40}?) ?= ?[-−]?\d*\.\d", text)  # the fit, under the title of its panel
    return bool(stated and summary_named(stated[1])) or is_note(text)


def statistics_named(line: Line) -> int:
    """How many of the cells beside the label name statistics."""
    return sum(bool(statistics_in(s.text)) for s in line.spots[1:] if s.entry.kind == "words")


def _starts_body(line: Line, below_headings: bool) -> bool:
    kinds = [spot.entry.kind for spot in line.spots[1:] if spot.text]
    if below_headings and line.spots[0].text and "base" in kinds and "words" not in kinds[1:]:
        return True
    if below_headings and line.spots[0].text.startswith("o."):  # Stata's mark of an omitted term
        return True
    first = next((at for at, spot in enumerate(line.spots) if at and spot.has_numbers), None)
    if first is None:
        return False
    if not any(spot.text for spot in line.spots[:first]):  # the label may be centred, a line further down
        return below_headings and all(re.search(r"\.\d\d", t) and not statistics_in(t) for t in line.texts)
    decimals = sum(
        spot.has_decimals
        and (
            "%" not in spot.text
            or len(spot.entry.parts) > 1
            or (below_headings and not statistics_in(spot.text))
        )
        for spot in line.spots[1:]
    )
    counts = summary_named(line.spots[0].text) or is_intercept(line.spots[0].text)
    counts = counts or (below_headings and all(re.fullmatch(r"[\d, ]+/[\d, ]+", t) for t in line.texts[1:]))
    counts = counts or (
        below_headings and line.spots[0].text.casefold().startswith(("no. of ", "number of "))
    )
    return decimals > statistics_named(line) or bool(counts and not statistics_named(line))


def _is_first_base(line: Line, block: HeadedBlock) -> bool:
    """Whether a line of whole numbers has a reference's odds ratio of 1, alone or beside counts."""
    if block.top and line.spots[0].text[:1].isdecimal() and set(line.texts[1:]) == {"1"}:
        return True
    return bool(line.spots[0].text) and any(
        spot.text == "1" and any(s.family == "odds_ratio" for s in statistics_in(heading_at(top, at)))
        for top in block.top
        for at, spot in enumerate(line.spots)
        if "2" not in line.texts
    )


def _heads_again(line: Line, block: HeadedBlock) -> bool:
    texts = [spot.text for spot in line.spots[1:] if spot.text]
    if any(texts == [spot.text for spot in top.spots[1:] if spot.text] for top in block.top[-1:]):
        return True
    if line.spots[0].text.endswith(":") and any(line.spots[0].text == top.spots[0].text for top in block.top):
        return True
    numbers = [re.fullmatch(r"\((\d\d?)\)|(?:Model|Column) (\d\d?)", text) for text in texts]
    counted = [int(found[1] or found[2]) for found in numbers if found]
    if len(counted) == len(texts) > 1 and all(b == a + 1 for a, b in pairwise(counted)):
        return True
    return statistics_named(line) > max(1, sum(spot.has_decimals for spot in line.spots))


def _move_headings_down(old: HeadedBlock, new: HeadedBlock) -> None:
    """The lines of words that end a body belong to the headings, or the title, of what follows."""
    while old.body and not old.body[-1].has_numbers:
        line = old.body[-1]
        beside = [spot.text for spot in line.spots[1:] if spot.text]
        if line.spots[0].text and beside and all(line.texts != top.texts for top in old.top):
            break
        (new.top if beside else new.body).insert(0, old.body.pop())
