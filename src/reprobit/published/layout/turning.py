"""Blocks in other arrangements, rearranged to one list of terms with the models in columns or panels."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from reprobit.published.grid import GridCell
from reprobit.published.layout.entries import without_footnotes
from reprobit.published.layout.headings import is_joint_test, statistics_in
from reprobit.published.layout.lines import HeadedBlock, Line, Spot, statistics_named
from reprobit.published.notes import families_in
from reprobit.published.vocabulary import INTERVAL, is_intercept, statistic_named, summary_named

_NAMES_MODEL = re.compile(
    r"\(\d+\)(?: .*)?|(?:model|column) ?(?:\d\d?[a-z]?|[ivx]+|[a-h])\b.*"
    r"|(?:crude|unadjusted|(?:uni|multi)varia\w+)\b.*"
    r"|(?:\S+[- ]){0,4}adjusted\b.*|(?:full|basic|base|final) model\b.*",
    re.I,
)
_RATIO = re.compile(r"(?:relative risk|(?:risk|hazard) ratio|[RH]R)\b.*", re.I)
EXPOSURE = "Exposure"
"""The label of the one variable that a table of models is about, if it prints none."""


def upright(block: HeadedBlock) -> Iterator[HeadedBlock]:
    """The block with its terms in rows, also if they were printed as columns or in lists side by side."""
    if not block.top:
        yield block
        return
    starts = [at for at in range(2, len(block.top[-1].spots) - 1) if _repeats_labels(block, at)]
    for start, end in pairwise([0, *starts, len(block.top[-1].spots)]):
        top, body = (
            [replace(line, spots=line.spots[start:end]) for line in lines]
            for lines in (block.top, block.body)
        )
        yield _turned(HeadedBlock(top, body))


def under_corners(blocks: list[HeadedBlock]) -> list[HeadedBlock]:
    """Blocks with the same terms, each named in its corner, with that name over its models.

    Such blocks are panels, as for several outcomes, and share the headings that only the first has.
    """
    corners = [block.top[-1].spots[0].text if block.top else "" for block in blocks]
    terms = [{line.spots[0].text for line in block.body if line.has_numbers} - {""} for block in blocks]
    are_named = (
        all(corners) and len(set(corners)) == len(blocks) > 1 and not any(map(families_in, corners[1:]))
    )
    if not are_named or not set.intersection(*terms):
        return blocks
    return [
        HeadedBlock(
            [
                Line((Spot(), *[Spot(GridCell(corner))] * (len(top[0].spots) - 1))),
                *blocks[0].top[: -len(top)],
                *top,
            ],
            block.body,
        )
        for corner, block in zip(corners, blocks, strict=True)
        if (top := block.top)
    ]


def _repeats_labels(block: HeadedBlock, at: int) -> bool:
    """Whether a column among the numbers is headed as the first is, and holds labels of its own."""
    rows = [line for line in block.body if line.spots[at + 1].has_decimals and line.spots[at].text]
    labels = {line.spots[at].text for line in rows if line.spots[at].entry.kind == "words"}
    return (
        len(labels) == len(rows) > 1
        and block.top[-1].spots[at].text == block.top[-1].spots[0].text
        and any(spot.has_decimals for line in block.body for spot in line.spots[1:at])
    )


def _turned(block: HeadedBlock) -> HeadedBlock:
    across = [spot.text for spot in block.top[-1].spots[1:] if spot.text]
    rows = [line for line in block.body if any(spot.has_decimals for spot in line.spots[1:])]
    down = [line.spots[0].text for line in rows if line.spots[0].text]
    roles = [statistic_named(label) for label in down]
    by_statistic = all(roles) and len(roles) > 1 and any(role and role.role == "se" for role in roles)
    by_model = bool(down) and all(_NAMES_MODEL.fullmatch(without_footnotes(label)) for label in down)
    if any(map(is_intercept, down)):
        return block
    if any(map(is_intercept, across)) or sum(bool(summary_named(text)) for text in across) > max(
        len(across) / 2, 2
    ):
        return _transposed(block)
    if levelled := _by_levels(block):
        return levelled
    has_levels = any(line.spots[1].entry.kind == "words" for line in rows)
    if statistics_named(block.top[-1]) > (sum(map(_is_p, across)) == 1 and len(across) > 2):
        return _as_panels(block) if by_model and len(down) > 1 and not has_levels else block
    if by_statistic or (by_model and not has_levels):
        return _transposed(block)
    return block


def _is_p(heading: str) -> bool:
    return bool(re.match(r"p\b", heading, re.I))


def _title(text: str, width: int) -> Line:
    return Line((Spot(GridCell(text)), *[Spot()] * (width - 1)))


def _as_panels(block: HeadedBlock) -> HeadedBlock:
    """Each row is a model of which one term is shown: that in the title above it."""
    term, body = EXPOSURE, []
    for line in block.body:
        if not line.has_numbers:
            term = line.spots[0].text or term
        else:
            label = Spot(GridCell(term if line.spots[0].text else ""))
            body.append(replace(line, spots=(line.spots[0], label, *line.spots[1:])))
    corner = Spot(GridCell("Model"))
    return HeadedBlock([Line((corner, Spot(), *line.spots[1:])) for line in block.top], body)


def _transposed(block: HeadedBlock) -> HeadedBlock:
    names = [
        next((spot for spot in reversed(stack) if spot.text), Spot())
        for stack in zip(*(line.spots for line in block.top), strict=True)
    ]
    lines = [Line(tuple(names)), *(line for line in block.body if line.has_numbers)]
    columns = [Line(tuple(spots)) for spots in _columns(lines)]
    first = next(at for at, line in enumerate(columns) if at and line.has_numbers)
    return HeadedBlock(columns[:first], columns[first:])


def _is_reference(spot: Spot) -> bool:
    return spot.entry.kind == "base" or bool(re.fullmatch(r"1([.,]0+)?", spot.text))


def _is_model_of_levels(line: Line) -> bool:
    """Whether the line is a model, or its odds ratios, with a reference among its numbers."""
    label = without_footnotes(line.spots[0].text)
    named = [statistic.role for statistic in statistics_in(label)]
    is_model = _NAMES_MODEL.fullmatch(label) or named[:1] == ["estimate"] or _RATIO.fullmatch(label)
    return bool(is_model) and sum(map(_is_reference, line.spots[1:])) == 1 and line.has_numbers


def _by_levels(block: HeadedBlock) -> HeadedBlock | None:
    """Where the columns are the levels of one variable: a column for each model, and a row for each level.

    Counts, medians and tests of trend are left out, and so become unchecked cells.
    """
    models = [at for at, line in enumerate(block.body) if _is_model_of_levels(line)]
    if not models or any(_is_reference(spot) for spot in block.top[-1].spots[1:] if spot.text != "1"):
        return None
    levels = _level_columns(block, block.body[models[0]])
    if len(levels) < 2:
        return None
    spanning = [s.text for line in block.top for s in line.spots[1:] if s.cell.span > 1]
    variable = next((text for text in spanning if text not in levels and not statistics_in(text)), EXPOSURE)
    ends = [at for at, line in enumerate(block.body) if len(line.texts) == 1]
    titles = ["", *(block.body[at].texts[0] for at in ends)]
    names, cells = [], []
    for at in models:
        line, below = block.body[at], block.body[at + 1 : at + 2]
        title = titles[bisect(ends, at)]
        names.append((title, line.spots[0].text))
        lines = [line, *(more for more in below if _is_aside(more))]
        cells.append([[own.spots[c] for own in lines for c in columns] for columns in levels.values()])
    depth = max(len(spots) for model in cells for spots in model)
    top = [Line((Spot(), *(Spot(GridCell(name[part])) for name in names))) for part in range(2)]
    body = [_title(variable, len(models) + 1)]
    for number, level in enumerate(levels):
        for at in range(depth):
            spots = (model[number][at] if at < len(model[number]) else Spot() for model in cells)
            body.append(Line((Spot(GridCell(level * (not at))), *spots)))
    return HeadedBlock(top, body)


def _is_aside(line: Line) -> bool:
    """Whether the line goes with the one above, as its errors or its intervals."""
    label = line.spots[0].text
    return line.has_numbers and (not label or statistics_in(label) == (INTERVAL,))


def _level_columns(block: HeadedBlock, row: Line) -> dict[str, list[int]]:
    """Each level's name, and the columns of its estimate and its interval."""
    levels: dict[str, list[int]] = {}
    for at, spot in enumerate(row.spots[1:], 1):
        above = [text for line in block.top if (text := " ".join(line.spots[at].cell.text.split()))]
        named = statistics_in(above[-1]) if above else ()
        words = above[:-1] if named else above
        is_other = named and named[0].role not in ("estimate", "interval", "se", "ci_low", "ci_high")
        is_count = spot.text and not (spot.has_decimals or _is_reference(spot))
        if words and not (is_other or is_count or _is_p(words[-1]) or is_joint_test(words[-1])):
            levels.setdefault(words[-1], []).append(at)
    return levels


def _columns(lines: Sequence[Line]) -> Iterator[Iterator[Spot]]:
    for spots in zip(*(line.spots for line in lines), strict=True):
        yield (Spot() if spot.covered else spot for spot in spots)
