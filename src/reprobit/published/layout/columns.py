"""The columns of a block: which hold labels, and which statistics the others hold."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from reprobit.published.layout.headings import (
    is_joint_test,
    is_model_number,
    mended,
    read_heading,
    statistics_in,
)
from reprobit.published.layout.lines import HeadedBlock, Spot, heading_at
from reprobit.published.notes import described, families_in
from reprobit.published.printed import parse_printed
from reprobit.published.vocabulary import (
    INTERVAL,
    TESTS,
    Statistic,
    squeezed,
    statistic_of,
    summary_named,
    unknown_statistic,
)

_LABEL_HEADINGS = re.compile(
    r"levels?|class(val\d)?|category|model|terms?|variables?|parameter|effect|predictors?|label"
    r"|ylevel|response|outcome|equation|contrast|component|group"
)
_DESCRIBES_DATA = re.compile(
    r"(?:(?:sample )?(?:means?|s\.?d\.?|std\.? dev\.?)|n ?\(%\)|(?:.{1,30}, ?)?%"
    r"|vif|e.value|tolerance|m(?:in|ax)(?:imum)?\.?|range"
    r"|(?:%|percent\w*) change.*|(?:change in|predicted) prob.*|first diff.*|elasticity|std\.? ?(?:β|beta))"
    r"(?: ?[(\[].*)?",
    re.I,
)
_COMPARES = re.compile(
    r"diff(?:erences?)?\b(?!.in.)|comparison|test (?:of|for)|equality|heterogeneity|\(\d\) ?[-−=] ?\(\d\)",
    re.I,
)
_COUNT = re.compile(r"[1-9]\d*(?:[, ]\d{3})*(?: ?/ ?[\d, ]+)?(?: ?\([\d.·,]+ ?%?\))?")
BESIDE_ESTIMATES = ("se", "z", "chi2", "p", "interval", "ci_low")


@dataclass(frozen=True)
class HeadedColumn:
    at: int
    words: tuple[str, ...]
    """What each line of headings says of the model."""
    statistics: tuple[Statistic, ...] = ()
    """Those that the heading names."""
    text: str = ""
    """All that stands above the column."""

    @property
    def role(self) -> str:
        """That of the first statistic, or nothing."""
        return self.statistics[0].role if self.statistics else ""


def label_width(block: HeadedBlock) -> int:
    """How many columns at the left hold labels. SAS and SPSS give levels and steps their own."""
    rows = [line for line in block.body if any(spot.has_decimals for spot in line.spots[1:])]
    last = len(block.body[0].spots) - 1
    named = any(statistics_in(spot.text) for line in block.top for spot in line.spots[1:])
    for at in range(1, last):
        above = [line.spots[at].text for line in block.top if line.spots[at].text]
        spots = [line.spots[at] for line in rows if any(s.has_numbers for s in line.spots[at + 1 :])]
        numbers, words = (sum(spot.entry.kind == kind for spot in spots) for kind in ("numbers", "words"))
        says_label = bool(above) and _LABEL_HEADINGS.fullmatch(squeezed(above[-1]))
        unheaded = named and not above
        if not spots or (above and statistics_in(above[-1]) and numbers > words):
            return at
        decimals = sum(spot.has_decimals and not spot.entry.parts[0].is_interval for spot in spots)
        if not (words > numbers or (says_label and 2 * decimals < len(spots)) or (unheaded and not decimals)):
            return at
    return max(last, 1)


def named_columns(block: HeadedBlock, start: int, is_model: Callable[[str], bool]) -> list[HeadedColumn]:
    """The columns from `start` on that hold numbers or stars, each with what its heading says."""
    columns: list[HeadedColumn] = []
    stacks = mended(
        [[heading_at(line, at) for line in block.top] or [""] for at in range(len(block.body[0].spots))]
    )
    for at in range(start, len(block.body[0].spots)):
        if not any(spot.entry.kind in ("numbers", "marks") for spot in spots_below(block, at)):
            continue
        stack = stacks[at]
        if any(part.bracket == "/" for spot in spots_below(block, at) for part in spot.entry.parts):
            stack = [
                re.sub(r" ?/ ?(.+)", r" (\1)", text) for text in stack
            ]  # and no ratio, as `Est./S.E.` is
        lettered = any({"A", "B"} <= set(line.texts) for line in block.top)
        hidden = ["?" if is_model(text) or (lettered and text == "B") else text for text in stack]
        words, statistics = read_heading(hidden, [other[-1] for other in stacks])
        if len(statistics) == 1 and statistics[0].role in (*TESTS, "se") and _has_errors(block, at):
            words, statistics = tuple(hidden), ()  # a model, such as `P(y = 1)` or `Robust errors`
        words = tuple(s if w == "?" else w for s, w in zip(stack, words, strict=True))
        if columns and columns[-1].role == "estimate" and stack == stacks[at - 1] and is_aside(block, at):
            statistics = statistics[1:]  # one heading over the estimates and what goes with them
        column = HeadedColumn(at, words, statistics, " ".join(stack))
        if columns and columns[-1].statistics == (INTERVAL,) and _is_upper_limit(column, columns[-1], block):
            columns[-1] = replace(columns[-1], statistics=(statistic_of("coefficient", "ci_low"),))
            column = replace(column, statistics=(statistic_of("coefficient", "ci_high"),))
        if columns and (columns[-1].role, column.role) == ("ci_low", "estimate"):
            limit = statistic_of(column.statistics[0].family, "ci_low")  # `Lower | Odds ratio | Upper`
            columns[-1] = replace(columns[-1], statistics=(limit,))
        modelled = {word for other in columns for word in other.words}
        if stack[-1].casefold() == "slope" and any(other.role == "estimate" for other in columns):
            column = HeadedColumn(at, (*column.words[:-1], ""), statistics_in("dy/dx"))
        elif is_joint_test(column.text) or (
            (column.role in TESTS or len(columns) > 1)
            and any(_COMPARES.match(w) for w in column.words if w not in modelled and not is_model(w))
        ):
            column = HeadedColumn(at, ("",) * len(stack), (unknown_statistic(column.text),))
        elif not statistics and _DESCRIBES_DATA.fullmatch(stack[-1]) and not is_model(stack[-1]):
            column = HeadedColumn(at, (*column.words[:-1], ""), (unknown_statistic(stack[-1]),))
        elif not is_model(stack[-1]) and (
            _is_standardised(stack, stacks)
            if statistics
            else _DESCRIBES_DATA.fullmatch(" ".join(t for t in stack if not is_model_number(t)).strip())
            or _counts_rows(block, start, at)
            or (stack[-1].startswith("%") and not _has_errors(block, at))
        ):
            name = " ".join(filter(None, stack)) or "count"
            column = HeadedColumn(at, ("",) * len(stack), (unknown_statistic(name),))
        columns.append(column)
    for at, (low, high) in enumerate(pairwise(list(columns))):
        unnamed = not (low.statistics or high.statistics or any(map(is_model, (*low.words, *high.words))))
        if unnamed and (centre := next((c for c in columns[:at] if _are_limits(low, high, c, block)), None)):
            family = centre.statistics[0].family if centre.statistics else "coefficient"
            columns[at : at + 2] = (
                replace(column, words=(*column.words[:-1], ""), statistics=(statistic_of(family, role),))
                for column, role in ((low, "ci_low"), (high, "ci_high"))
            )
    if not any(column.role in BESIDE_ESTIMATES or column.role == "df" for column in columns):
        is_told = any(
            c.role == "estimate" and (c.statistics[1:] or _has_errors(block, c.at)) for c in columns
        )
        return [_unless_bare(column, block, is_model) for column in columns] if is_told else columns
    roles = [column.role for column in columns]
    if "estimate" in roles and "p" in roles[: roles.index("estimate")]:
        first = roles.index("p")  # of a simple comparison, if it follows counts or the model has another
        if any(c.statistics and not c.role for c in columns[:first]) or roles.count("p") > roles.count(
            "estimate"
        ):
            for at, other in enumerate(columns[: first + 1]):
                if other.role in TESTS:
                    columns[at] = HeadedColumn(
                        other.at, ("",) * len(other.words), (unknown_statistic(other.text.strip()),)
                    )
    for at, column in enumerate(columns):
        name = next((word for word in reversed(column.words) if word), "")
        if name and not column.statistics and not _holds_estimates(columns, at, block, is_model):
            lowest = max(line for line, word in enumerate(column.words) if word)
            words = tuple("" if line == lowest else word for line, word in enumerate(column.words))
            columns[at] = HeadedColumn(column.at, words, (summary_named(name) or _by_key_words(name),))
    return columns


def _unless_bare(column: HeadedColumn, block: HeadedBlock, is_model: Callable[[str], bool]) -> HeadedColumn:
    """Beside estimates with errors, bare numbers under a word such as `Points` are no model."""
    name, said = next(filter(None, reversed(column.words)), ""), described(column.text)
    is_named = is_model(name) or is_model_number(name) or said.link or said.family or families_in(column.text)
    parts = [part for spot in spots_below(block, column.at) for part in spot.entry.parts]
    if column.statistics or not name or is_named or any(p.bracket or p.marks or p.is_interval for p in parts):
        return column
    return HeadedColumn(column.at, ("",) * len(column.words), (_by_key_words(name),))


def _are_limits(low: HeadedColumn, high: HeadedColumn, centre: HeadedColumn, block: HeadedBlock) -> bool:
    """Whether two columns of bare numbers lie about evenly around the estimates, in every row."""
    said = described(low.text).over(described(high.text))
    if centre.role not in ("", "estimate") or said.link or said.family or is_model_number(low.words[-1]):
        return False
    rows = [line.spots for line in block.body if line.spots[low.at].has_numbers]
    for spots in rows:
        numbers = [parse_printed(spots[column.at].text.rstrip("*")) for column in (low, centre, high)]
        if None in numbers:
            return False
        a, b, c = (printed.number for printed in numbers if printed)
        scales = [(a, b, c), *([(math.log(a), math.log(b), math.log(c))] if min(a, b, c) > 0 else [])]
        if not any(a <= b <= c and abs(a + c - 2 * b) <= (c - a) / 2 for a, b, c in scales):
            return False
    return len(rows) > 1


def _is_standardised(stack: list[str], stacks: list[list[str]]) -> bool:
    """Whether the heading is a β beside a B, or a `Std. OR` beside an `OR`."""
    beside = (other[-1].casefold() for other in stacks if other[:-1] == stack[:-1])
    name = stack[-1].casefold()
    plain = "b" if name in ("β", "beta") else re.sub(r"^(?:std\.?|standardi[sz]ed) ", "", name)
    return plain != name and plain in beside


def _by_key_words(heading: str) -> Statistic:
    """What a heading in the authors' own words names, where the others name statistics."""
    is_ratio = re.match(r"[ac]?OR\b|(?i:odds\b|[^(]*\(odds.ratio\))", heading)
    return statistic_of("odds_ratio", "estimate") if is_ratio else unknown_statistic(heading)


def _counts_rows(block: HeadedBlock, start: int, at: int) -> bool:
    """Whether the column has counts or means of the data beside the terms, as `23 (24.0%)`."""
    rows = [
        line
        for line in block.body
        if line.spots[at].has_numbers and any(spot.has_decimals for spot in line.spots[at + 1 :])
    ]
    labels = [[spot.text for spot in line.spots[:start] if spot.text] for line in rows]
    counts = [
        bool(_COUNT.fullmatch(line.spots[at].text) or _DESCRIBES_DATA.fullmatch(" ".join(label[1:])))
        for line, label in zip(rows, labels, strict=True)
        if label and not summary_named(label[0])
    ]
    return 2 * sum(counts) > len(counts)


def spots_below(block: HeadedBlock, at: int) -> list[Spot]:
    """The body's spots in one column."""
    return [line.spots[at] for line in block.body]


def _is_upper_limit(column: HeadedColumn, before: HeadedColumn, block: HeadedBlock) -> bool:
    whole = any(part.is_interval for spot in spots_below(block, before.at) for part in spot.entry.parts)
    return not whole and (column.statistics == (INTERVAL,) or not (column.statistics or any(column.words)))


def _holds_estimates(
    columns: Sequence[HeadedColumn], at: int, block: HeadedBlock, is_model: Callable[[str], bool]
) -> bool:
    """Whether a heading that names no statistic, among others that do, names a model."""
    lowest = next(word for word in reversed(columns[at].words) if word)
    if is_model(lowest) or is_model_number(lowest) or is_aside(block, columns[at].at):
        return True
    if re.fullmatch(r"[a-z]?[A-Z]{2,4}\W*\d\d ?% ?CI\W*", lowest):
        return True  # a ratio under the authors' own abbreviation
    if not block.top[-1].spots[columns[at].at].cell.text and columns[at - 1].words == columns[at].words:
        return True  # stars, under the model's heading alone
    following = columns[at + 1].role if at + 1 < len(columns) else ""
    since_estimate = []
    for column in reversed(columns[:at]):
        since_estimate.append(column.role)
        if column.role == "estimate" or not column.statistics:
            break
    else:
        since_estimate = [following]
    decimals = any(spot.has_decimals for spot in spots_below(block, columns[at].at))
    counts = re.search(r"%|^n\b|mean|median", lowest, re.I)
    return decimals and not counts and following in BESIDE_ESTIMATES and following in since_estimate


def _has_errors(block: HeadedBlock, at: int) -> bool:
    """Whether about every number in the column has one in brackets with it."""
    parts = [part for spot in spots_below(block, at) if spot.has_decimals for part in spot.entry.parts]
    return len(parts) > 3 and 0.35 < sum(bool(part.bracket) for part in parts) / len(parts) < 0.7


def is_aside(block: HeadedBlock, at: int) -> bool:
    """Whether the column holds only what goes with another number: brackets or stars."""
    firsts = [spot.entry.parts[0] for spot in spots_below(block, at) if spot.entry.parts]
    return sum(bool(part.bracket) or len(part.texts) != 1 for part in firsts) > 0.75 * len(firsts)
