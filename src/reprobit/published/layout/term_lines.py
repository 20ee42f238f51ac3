"""The lines of a body, gathered into rows: a label with its numbers, under a heading, in a section."""

from __future__ import annotations

import re
from bisect import bisect
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from reprobit.published.layout.entries import Part, without_footnotes
from reprobit.published.layout.headings import statistics_in
from reprobit.published.layout.lines import HeadedBlock, Line, Spot
from reprobit.published.notes import described, families_in
from reprobit.published.vocabulary import Statistic, is_intercept, is_unchecked_row, squeezed, summary_named

_PANEL = re.compile(r"(?:panel|part|model|step|block|equation|outcome)\s+\w{1,3}\b|\(?[A-H][.:)]\s", re.I)
_BARE_BASE = re.compile(r"\(ref(?:\.|eren(?:ce|t))?\)$", re.I)
"""Ends the label of a base level. Without numbers, it still heads nothing."""
OTHER_RESULTS = re.compile(
    r"\b(?:wald|lr|ratio|joint|f)[- ]tests?\b|hosmer|validation (?:sample|set|cohort)|out.of.sample"
    r"|predicted probabilit|first differences|simple slopes|linear combinations",
    re.I,
)
"""A title over rows that are neither the model's terms nor its own statistics."""
_MOST_LINES = 8
_LEADER = re.compile(r"(?<![. ])(?: ?[.…]){4,}$")
_STEP = re.compile(r"(step\s*\d+)\W*[a-z]?\W*", re.I)
_EQUATION_HEADINGS = ("ylevel", "response", "outcome", "equation")
_STRUCTURE = ("variables", "fixedeffects", "fitstatistics", "main", "predictors", "coefficients")
_CONTINUED = re.compile(r".*\(?\bcont(inued|'d|\.)\)?( on next page)?\W*", re.I)


@dataclass
class LabelledRow:
    label: str
    lines: list[tuple[Line, tuple[Statistic, ...]]] = field(default_factory=list)
    """Each with the statistics that its own label names. A title has no lines."""
    heading: str = ""
    section: str = ""
    """The panel, model or equation that the row stands in."""
    own_model: bool = False
    """Whether the section is a model, and no equation of one."""
    indented: bool = False
    after_rule: bool = False
    after_gap: bool = False


def labelled_rows(
    block: HeadedBlock, width: int, program: str, variables: Collection[str]
) -> list[LabelledRow]:
    """The rows of a body whose first `width` columns hold labels, titles included.

    `variables` are labels, squeezed, that are known to be terms.
    """
    block = HeadedBlock(block.top, [_past_labels(line, width) for line in block.body])
    rows = list(_gathered(block, width, variables))
    rows = [row for row in rows if row.lines or not _BARE_BASE.search(row.label)]
    _mark_sections(rows, program)
    heading, levels_indented = "", False
    for before, row in zip([None, *rows], rows, strict=False):
        if not row.lines:
            opens = row.label == row.section or squeezed(row.label) in _STRUCTURE
            heading, levels_indented = "" if opens else row.label, False
            continue
        ended = (
            row.after_rule
            or (row.after_gap and program)
            or (levels_indented and not row.indented and program != "stata")
        )
        if is_intercept(row.label) and re.match("random|variancecomp", squeezed(heading or row.section)):
            row.label = f"Random {row.label}"  # its variance or its deviation
        if (ended and before and before.lines) or is_intercept(row.label):
            heading = ""
        row.heading, levels_indented = heading, row.indented
    return rows


def _past_labels(line: Line, width: int) -> Line:
    """The line, with a statistic at the foot moved out of a column of levels."""
    first, *rest = (spot for spot in line.spots if spot.text) if len(line.texts) == 2 else (line.spots[0],)
    is_summary = summary_named(first.text) or is_unchecked_row(first.text)
    if not (is_summary and rest and rest[0].has_numbers and rest[0] in line.spots[:width]):
        return line
    spots = [first, *[Spot()] * (width - 1), *rest]
    return Line((*spots, *[Spot()] * (len(line.spots) - len(spots))), line.ruled)


def _labels(block: HeadedBlock, width: int) -> Iterator[tuple[str, str, bool]]:
    """For each line: its label, any section that a column of its own names, and whether that is a model."""
    names = [squeezed(spot.text) for spot in block.top[-1].spots[:width]] if block.top else [""] * width
    columns = [[line.spots[at].text for line in block.body] for at in range(width)]
    sections, is_model = [""] * len(block.body), False
    for at in reversed(range(width) if width > 1 else ()):
        if names[at] == "contrast":
            columns[at] = [re.sub(r"dY/dX|mean\(|\)? - .*", "", text) for text in columns[at]]
        texts = [text for text in columns[at] if text]
        steps = bool(texts) and sum(bool(_STEP.fullmatch(text)) for text in texts) > len(texts) / 2
        numbered = bool(texts) and all(re.fullmatch(r"\(\d+\)|Model \d+", text) for text in texts)
        # Each group has an intercept of its own.
        grouped = not at and len(columns) > 1 and 1 < len(set(texts)) == sum(map(is_intercept, columns[1]))
        if len(columns) > 1 and (steps or numbered or grouped or names[at] in ("model", *_EQUATION_HEADINGS)):
            sections = [f"{a} {b}".strip() for a, b in zip(columns.pop(at), sections, strict=True)]
            is_model |= names[at] not in _EQUATION_HEADINGS
            if steps:
                sections = [found[1] if (found := _STEP.fullmatch(text)) else "" for text in sections]
                sections = sections if len(texts) > 1 else [""] * len(sections)
    ruled = [at for at, line in enumerate(block.body) if line.ruled]
    for start, end in pairwise([*ruled, len(block.body)]) if len(columns) > 1 else ():
        labels = columns[0][start:end]
        if columns[1][start] and sum(map(bool, labels)) == 1:  # a label that is centred beside its levels
            columns[0][start:end] = sorted(labels, reverse=True)
    section = first = ""
    by_term = any(sections) and sum(map(bool, sections)) > sum(map(bool, columns[0]))
    for named, *parts in zip(sections, *columns, strict=True):
        section, first = named or section, parts[0] or first
        first *= squeezed(first) not in _STRUCTURE  # set once, beside all the terms
        continues = (any(parts[1:]) or (by_term and named)) and not statistics_in(" ".join(parts))
        label = " ".join(
            filter(None, [first if continues else parts[0], *(p for p in parts[1:] if p != first)])
        )
        yield _LEADER.sub("", without_footnotes(label)), section, is_model


def _gathered(block: HeadedBlock, width: int, variables: Collection[str]) -> Iterator[LabelledRow]:
    labels = list(_labels(block, width))
    roles = _role_labels(block, [label for label, _, _ in labels if squeezed(label) not in variables])
    last = LabelledRow("")
    ruled = gap = centred = False
    for at, (line, (label, section, is_model)) in enumerate(zip(block.body, labels, strict=True)):
        spots = [spot for spot in line.spots[width:] if spot.text]
        parts = [part for spot in spots for part in spot.entry.parts]
        ruled = ruled or line.ruled
        is_words = spots and not parts and spots[0].entry.kind == "words"
        if is_words and len(set(line.texts)) == 1 and (label or len(spots) == 1):
            label, spots = spots[0].text, []  # a title that is centred, or repeated in every column
        if _heads_levels(block, at) and all(spot.entry.kind == "absent" for spot in spots):
            spots = []  # some journals fill every empty cell
        if not spots and (not label or _CONTINUED.fullmatch(label)):
            gap = True
            continue
        own = [(line, roles.get(label, ()))] * bool(spots)
        if last.lines and last.label and not spots and _has_errors_below(block, at):
            last.label += f" {label}"  # it wrapped between the estimates and their errors
        elif last.lines and not last.label and not spots:  # a label that is centred beside two lines
            last.label, centred = label, True
        elif last.section == section and last.lines and label in roles and not line.ruled:
            last.lines += own
        elif last.section == section and last.label and _continues(last, label, parts, centred):
            last.label += ("" if last.label.endswith("#") else " ") * bool(label) + label
            last.lines += own
        else:
            end = line.spots[width - 1].text
            if len(end) > 2 and spots and label.endswith(f" {end}") and (named := statistics_in(end)):
                label, own = label.removesuffix(end).strip(), [(line, named)]  # `age | Coef.`
            indented = any(spot.cell.indented for spot in line.spots[:width])
            if spots and not indented and _is_title_too(block, at):
                yield LabelledRow(label, [], "", section, is_model, indented, ruled, gap)
                ruled = gap = False
            yield (last := LabelledRow(label, own, "", section, is_model, indented, ruled, gap))
        ruled = gap = False


def _has_errors_below(block: HeadedBlock, at: int) -> bool:
    below = (line for line in block.body[at + 1 : at + 3] if line.has_numbers)
    line = next(below, None)
    return bool(line and line.is_of_errors)


def _heads_levels(block: HeadedBlock, at: int) -> bool:
    return [line.spots[0].cell.indented for line in block.body[at : at + 2]] == [False, True]


def _is_title_too(block: HeadedBlock, at: int) -> bool:
    """Whether a line with a count or a test, but no estimate, heads a panel or the levels below it."""
    line = block.body[at]
    estimates = [
        column
        for top in block.top
        for column, spot in enumerate(top.spots)
        if column and any(statistic.role == "estimate" for statistic in statistics_in(spot.text))
    ]
    heads = _heads_levels(block, at)
    is_bare = bool(estimates) and not any(line.spots[column].text for column in estimates)
    return is_bare and len(line.texts) < 4 and (heads or bool(_PANEL.match(line.spots[0].text)))


def _role_labels(block: HeadedBlock, labels: Sequence[str]) -> dict[str, tuple[Statistic, ...]]:
    """Labels such as `Std. error`, which say what a line under an estimate holds.

    A short one must come more than once, since `SE` may be a region and `z` a variable.
    """
    if any(
        s.role != "estimate" for top in block.top for spot in top.spots[1:] for s in statistics_in(spot.text)
    ):
        return {}
    return {
        label: named
        for label, count in Counter(labels).items()
        if (named := statistics_in(label))
        and not summary_named(label)
        and (named[0].role in ("se", "z", "p", "interval") or named[0].family != "coefficient")
        and (count > 1 or len(squeezed(label)) > 2)
    }


def _continues(row: LabelledRow, label: str, parts: Sequence[Part], centred: bool) -> bool:
    """Whether a line with this label and these numbers belongs to the row above."""
    if not row.lines or (label and not parts):
        return _is_unfinished(row.label, label) or bool(parts and not label)
    if len(row.lines) > _MOST_LINES:
        return False
    has_aside = any(p.bracket for line, _ in row.lines for spot in line.spots[1:] for p in spot.entry.parts)
    if label:  # the second line of a label may stand beside the errors
        is_summary = summary_named(label) or summary_named(row.label)
        return all(p.bracket or len(p.texts) != 1 for p in parts) and not (has_aside or is_summary)
    starts_term = any(not part.bracket and (centred or (part.marks and part.texts)) for part in parts)
    return not (has_aside and starts_term)


def _is_unfinished(label: str, rest: str) -> bool:
    """Whether a label goes on in the next line."""
    open_bracket = label.count("(") > label.count(")") + label.count("]") and ")" in rest
    return open_bracket or bool(
        re.search(r"[#×]$|\s(?:[*x]|of|in|and|the|to|for)$", label) and len(label) < 200
    )


def _mark_sections(rows: Sequence[LabelledRow], program: str) -> None:
    """Titles open sections only if the same labels come again, or if they name another kind of number."""
    if any(row.section for row in rows):
        return
    openers = _openers(rows, program)
    sections: list[list[LabelledRow]] = [[]]
    for at, row in enumerate(rows):
        sections += [[]] if at in openers else []
        sections[-1].append(row)
    seen = Counter(label for section in sections for label in {row.label for row in section if row.lines})
    counted = sum(any(_is_summary(row) for row in section) for section in sections)
    repeats = any(count > 1 for count in seen.values())
    titles = Counter(section[0].label for section in sections[1:])
    are_models = counted > 1 or any(described(title).family == "linear" for title in titles)
    for number, section in enumerate(sections[1:], 1):
        title = section[0].label + f" ({number})" * (titles[section[0].label] > 1)
        if repeats or families_in(title) or (len(titles) > 1 and re.match(r"Model \d", title)):
            for row in section:
                row.section = title
                row.own_model = are_models or bool(re.match(r"panel|model|step|block", title, re.I))


def _is_summary(row: LabelledRow) -> bool:
    return bool(row.lines and summary_named(row.label))


def _openers(rows: Sequence[LabelledRow], program: str) -> set[int]:
    """The positions of the titles that may open a section."""
    titles = {at for at, row in enumerate(rows) if not row.lines and squeezed(row.label) not in _STRUCTURE}
    titles -= {
        at for at in titles if OTHER_RESULTS.search(rows[at].label) and not _PANEL.match(rows[at].label)
    }
    firsts = sorted(at for at in titles if at - 1 not in titles)
    if declared := {at for at in titles if _PANEL.match(rows[at].label) or families_in(rows[at].label)}:
        return declared | {at for at in firsts if described(rows[at].label).family == "linear"}
    ruled = {at for at in firsts if rows[at].after_rule or not at}
    if program == "stata" and len(ruled) > 1:
        return ruled
    terms = [row for row in rows if row.lines]
    intercepts = [at for at, row in enumerate(rows) if row.lines and is_intercept(row.label)]
    if len(intercepts) > 1 and is_intercept(terms[0].label):
        return {firsts[before - 1] for at in intercepts if (before := bisect(firsts, at))}
    ends = intercepts if len(intercepts) > 1 else [at for at, row in enumerate(rows) if _is_summary(row)]
    later = {firsts[after] for end in ends if (after := bisect(firsts, end)) < len(firsts)}
    return later | ({0} & titles) if later else _restarts(rows, firsts)


def _restarts(rows: Sequence[LabelledRow], firsts: Sequence[int]) -> set[int]:
    """The titles at which the table starts over, with its first term under its first heading again."""
    starts = {}
    for at in firsts:
        term = next((below for below in range(at, len(rows)) if rows[below].lines), None)
        starts[at] = term and (rows[term - 1].label, rows[term].label)
    again = {at for at, start in starts.items() if start and start == starts.get(0)}
    return again if len(again) > 1 else set()
