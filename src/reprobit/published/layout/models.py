"""The models of one block: each row is a term, a base row, a remark or a statistic at the foot."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from reprobit.published.layout.column_groups import Group, model_groups
from reprobit.published.layout.columns import label_width
from reprobit.published.layout.headings import is_model_number, sample_size_in, statistics_in
from reprobit.published.layout.lines import HeadedBlock
from reprobit.published.layout.roles import (
    Conventions,
    PlacedPart,
    items_in,
    number_cell,
    term_cells,
    with_own_limits,
)
from reprobit.published.layout.term_lines import OTHER_RESULTS, LabelledRow, labelled_rows
from reprobit.published.layout.whole_model import summary_cells
from reprobit.published.notes import described, families_in, level_in
from reprobit.published.printed_table import BLANK, Cell
from reprobit.published.summary_names import guessed_summaries
from reprobit.published.vocabulary import (
    INTERVAL,
    Statistic,
    is_ancillary,
    is_bounded,
    is_intercept,
    is_unchecked_row,
    squeezed,
    summary_named,
    unknown_statistic,
)
from reprobit.study.published import PublishedSpec

CRUDE = re.compile(r"crude|\b[cu]OR\b|unadjusted|(?:uni|bi)varia(?:te|ble)(?! probit)", re.I)
_ADJUSTED = ("AOR", "aOR", "Adjusted", "adjusted")
_TEST = re.compile(
    r"\bp[- ]?val|\b(?:wald|lr|f|chi\S*|joint|ratio)[- ]test|\btest of\b|joint(?:ly)? sig", re.I
)
_SPREAD = re.compile(
    r"(?:random|level|cluster|between|group)\b.{0,40}\bvariance|\bvariance \((?:se|95)"
    r"|median odds|\b(?-i:MOR)\b",
    re.I,
)
"""How groups differ in a multilevel model. Such a row has an error or limits, as a term does."""
_MARKED_BASE = re.compile(r"\((?:ref\w*|base\w*)\.?\)$|, omitted$", re.I)


@dataclass(frozen=True)
class Hints:
    """What a study knows that the table may leave in doubt. All of it may be absent."""

    spec: PublishedSpec = field(default_factory=lambda: PublishedSpec(path=""))
    models: Collection[str] = ()
    renamed: Callable[[str], str] = str
    """A label, or what `terms` puts in its place."""
    variables: Collection[str] = ()
    """The names in the formulas, squeezed. A predictor may be called `score` or `scale`."""

    def is_model(self, heading: str) -> bool:
        """Whether the study has a model for this heading."""
        return heading in self.spec.models or heading in self.models

    def ignores(self, text: str) -> bool:
        """Whether `ignore` lists this label or heading."""
        return bool(text) and any(squeezed(text) == squeezed(other) for other in self.spec.ignore)


@dataclass
class Draft:
    """A model while its rows are read."""

    headings: tuple[str, ...]
    cells: list[Cell] = field(default_factory=list)
    remarks: list[tuple[str, str]] = field(default_factory=list)
    base_rows: list[tuple[str, str]] = field(default_factory=list)
    has_named_columns: bool = False
    variable: str = ""
    panel: str = ""
    level: float | None = None
    """Of the intervals, if a heading states it."""


def drafts_in(
    block: HeadedBlock, conventions: Conventions, program: str, hints: Hints, caption: str
) -> list[Draft]:
    """One draft for each group of columns, in each panel that has models of its own."""
    width = label_width(block)
    rows = [
        row for row in labelled_rows(block, width, program, hints.variables) if not hints.ignores(row.label)
    ]
    corner = block.top[-1].spots[0].text if block.top else ""
    groups = model_groups(block, width, hints.is_model)
    drafts: list[Draft] = []
    for number, group in enumerate(groups):
        group.columns = [
            column
            for column in group.columns
            if not any(hints.ignores(line.spots[column.at].text) for line in block.top)
        ]
        for draft in _ColumnReader(group, conventions, hints).drafts(rows):
            if not any(map(hints.ignores, draft.headings)):
                draft.remarks += [("Dependent variable", corner)] * bool(
                    program == "stata" and corner not in ("", "variable")
                )
                if program == "statsmodels" and re.fullmatch(r".*[^<>!]=.+", corner):
                    counted = re.fullmatch(r".* = (\d+)", corner)  # `y=2` is a value, and `y = 0` a position
                    equation = f"#{int(counted[1]) + 1}" if counted else corner
                    draft.cells = [replace(cell, equation=equation) for cell in draft.cells]
                if not any(cell.statistic.name == "n" for cell in draft.cells):  # else it counts an outcome
                    draft.cells += _sample_size(block, group, draft.panel * (len(groups) == 1))
                draft.level = level_in(" ".join(column.text for column in group.columns))
                is_declared = len(hints.models) == len(groups) or any(map(hints.is_model, group.headings))
                if is_declared:
                    drafts.append(draft)
                elif owners := [earlier for earlier in drafts if _restates(draft, earlier)]:
                    # A run of such columns is for as many models before it.
                    run = takewhile(lambda later: later.columns[0].role == "estimate", groups[number + 1 :])
                    owners[max(len(owners) - 1 - len(list(run)), 0)].cells += draft.cells
                else:
                    words = " ".join(draft.headings) or caption * (len(groups) == 1)
                    is_crude = CRUDE.search(words) and not re.search(r"multi|\badjusted", words, re.I)
                    # A plain `OR` before an `AOR` is the crude one.
                    after = [later.headings for later in groups[number + 1 : number + 2]]
                    is_crude = is_crude or any((*group.headings, word) in after for word in _ADJUSTED)
                    drafts += _one_by_one(draft, _variable) if is_crude else [draft]
    panels = {row.section: at for at, row in enumerate(rows) if row.own_model}
    drafts.sort(key=lambda draft: panels.get(draft.panel, -1))
    return drafts if program or len(drafts) >= len(hints.models) else _by_row(drafts, len(hints.models))


def _by_row(drafts: list[Draft], models: int) -> list[Draft]:
    """Where the study has a model for each row, as for subgroups or outcomes, those from the top down."""
    for key in (_variable, lambda cell: cell.label, lambda cell: cell.equation):
        parts = [part for draft in drafts for part in _one_by_one(draft, key)]
        if len(parts) == models:
            return sorted(parts, key=lambda part: min(cell.slot.row for cell in part.cells if cell.slot))
    return drafts


def _variable(cell: Cell) -> str:
    return cell.heading or cell.label


def _restates(draft: Draft, earlier: Draft) -> bool:
    """Whether a column only gives the terms of an earlier one again, as odds ratios or marginal effects."""
    kinds, earlier_kinds = (
        {c.statistic.family for c in d.cells if c.statistic.role == "estimate"} for d in (draft, earlier)
    )
    terms, earlier_terms = (
        {c.label for c in d.cells if c.statistic.about and not is_intercept(c.label)}
        for d in (draft, earlier)
    )
    counts = {c.printed.number for d in (draft, earlier) for c in d.cells if c.statistic.name == "n"}
    own_words = [
        h
        for h in draft.headings
        if h not in earlier.headings and not (is_model_number(h) or statistics_in(h))
    ]
    return (
        "coefficient" in earlier_kinds
        and kinds.isdisjoint(earlier_kinds)
        and terms == earlier_terms
        and len(counts) < 2
        and not own_words
        and described(" ".join(earlier.headings)).family != "linear"
    )


def _one_by_one(draft: Draft, key: Callable[[Cell], str]) -> list[Draft]:
    """A model for each variable of a column, as in one of crude estimates."""
    variables = dict.fromkeys(key(cell) for cell in draft.cells if cell.statistic.role == "estimate")
    if len(variables) < 2 or any(map(is_intercept, variables)):
        return [draft]
    drafts = {
        name: replace(draft, headings=(*draft.headings, name), cells=[], variable=name) for name in variables
    }
    for cell in draft.cells:
        own = drafts.get(key(cell))
        unknown = replace(cell, statistic=unknown_statistic(cell.statistic.heading))
        (own or drafts[next(iter(drafts))]).cells.append(cell if own else unknown)
    return list(drafts.values())


def _sample_size(block: HeadedBlock, group: Group, panel: str) -> list[Cell]:
    """From a heading such as `Women (n = 312)` over the estimates, or in the title of their panel."""
    at = next((c.at for c in group.columns if not c.statistics or c.role == "estimate"), 0)
    spots = [line.spots[at] for line in block.top if at and sample_size_in(line.spots[at].text)]
    spots += [s for line in block.body for s in line.spots if s.text == panel and sample_size_in(panel)]
    n = summary_named("n")
    return [number_cell(BLANK, n, sample_size_in(spot.text), spot, ".") for spot in spots[-1:] if n]


def _model_panels(rows: Sequence[LabelledRow]) -> list[str]:
    """The titles of the panels with models of their own, which do not just restate those above."""
    panels: list[str] = []
    shown: list[tuple[str, ...]] = []
    for title in dict.fromkeys(row.section for row in rows if row.own_model):
        kind, own, above = families_in(title), described(title), described("".join(panels[-1:]))
        is_alike = own.link in ("", above.link or own.link) and "linear" not in (own.family, above.family)
        if not (panels and kind and is_alike and kind not in shown):
            panels.append(title)
            shown = []
        shown.append(kind)
    return [] if len(panels) == 1 and families_in(panels[0]) else panels


@dataclass(frozen=True)
class _ColumnReader:
    group: Group
    conventions: Conventions
    hints: Hints

    def drafts(self, rows: Sequence[LabelledRow]) -> list[Draft]:
        items = [items_in(row, self.group) for row in rows]
        sizes = [sum(len(item.part.texts) for item in found) for found in items]
        of_terms = {at: size for at, size in enumerate(sizes) if size and not summary_named(rows[at].label)}
        # Where terms have errors, a lone number is no term.
        has_errors = any(size > 1 for size in list(of_terms.values())[:3])
        named = any(column.role for column in self.group.columns)
        drafts: dict[str, Draft] = {}
        seen: set[tuple[str, str, str]] = set()
        in_foot, panel, panels = False, "", _model_panels(rows)
        for at, row in enumerate(rows):
            if row.section in panels and row.section != panel:
                in_foot, panel = False, row.section
            if not row.lines:
                in_foot = in_foot and not has_errors and row.section != row.label
                continue
            headings = (panel, *self.group.headings) if panel else self.group.headings
            draft = drafts.setdefault(panel, Draft(headings, has_named_columns=named, panel=panel))
            if self._is_base(row, items[at], has_errors and not in_foot):
                draft.base_rows.append((row.heading, _MARKED_BASE.sub("", row.label).strip()))
                continue
            if not sizes[at]:
                self._note_words(draft, row)
                continue
            if summary := self._summary(row, items[at], in_foot or (has_errors and sizes[at] == 1)):
                in_foot = bool(seen) and (in_foot or summary.family != "unknown")
                draft.cells += summary_cells(row.label, summary, items[at], self.conventions.decimal)
            else:
                # A label such as `Squared` may come twice, and then belongs to the row above.
                repeated = (row.section, row.heading, row.label) in seen and not row.heading
                draft.cells += self._term(
                    replace(row, heading=rows[at - 1].label) if repeated else row, items[at]
                )
                seen.add((row.section, row.heading, row.label))
        return [_without_row_counts(draft) for draft in drafts.values() if draft.cells]

    def _is_base(self, row: LabelledRow, items: Sequence[PlacedPart], among_errors: bool) -> bool:
        """A row marked `ref` or `omitted`, or one with a bare 0 or 1 where the others have errors."""
        spots = [line.spots[c.at] for line, _ in row.lines for c in self.group.columns]
        own = [item for item in items if not item.named or item.named.about or item.named.role]
        # The p of a whole factor is often set in the row of its reference.
        has_more = any(c.role in ("se", "ci_low") or INTERVAL in c.statistics for c in self.group.columns)
        texts = [t for i in own for t in i.part.texts if not (has_more and i.named and i.named.role == "p")]
        if not all(re.fullmatch(r"[(\[]?[01]([.,]0*)?[)\]]?", text) for text in texts):
            return False
        marked = any(spot.entry.kind == "base" for spot in spots) or _MARKED_BASE.search(row.label)
        dashes = (
            not any(item.part.texts for item in own)
            and row.heading
            and any(spot.entry.kind == "absent" for spot in spots)
        )
        bare = (
            among_errors and len(texts) == 1 and not (summary_named(row.label) or is_unchecked_row(row.label))
        )
        no_df = any(item.named and item.named.role == "df" and item.part.texts == ("0",) for item in own)
        return bool(marked or dashes or bare or no_df)

    def _note_words(self, draft: Draft, row: LabelledRow) -> None:
        """Words in place of a row's numbers are a remark."""
        for line, _ in row.lines:
            for spot in (replace(line.spots[column.at], covered=False) for column in self.group.columns):
                if spot.entry.kind in ("words", "marks") and (row.label, spot.text) not in draft.remarks:
                    draft.remarks.append((row.label, spot.text))

    def _summary(self, row: LabelledRow, items: Sequence[PlacedPart], in_foot: bool) -> Statistic | None:
        """What the row says of the whole model, or None for a term."""
        name = self.hints.renamed(row.label)
        found = summary_named("model_p" if in_foot and name == "p" else name)
        numbers = [item for item in items if item.part.texts]
        if OTHER_RESULTS.search(row.heading):
            return unknown_statistic(row.label or "number")
        if is_intercept(name) or is_ancillary(name):
            return None
        if len(numbers) == 1 and re.fullmatch(r"(?:wald|lr|likelihood.ratio).test", name, re.I):
            found = None  # of some of the terms, or only its p
        if squeezed(name) in self.hints.variables and not (
            found and found.kind == "count" and len(numbers) == 1
        ):
            return None
        has_error = len({item.part.texts for item in numbers}) > 1 and not all(
            i.named and i.named.role in ("df", "p", "chi2") for i in numbers[1:]
        )
        if found and (
            in_foot or not has_error or re.search("chi|χ|test|statistic|index|auc|roc", name, re.I)
        ):
            return found
        are_counts = guessed_summaries(squeezed(name)) and not any(item.spot.has_decimals for item in numbers)
        is_spread = _SPREAD.search(f"{row.heading}: {name}") and not is_bounded(name)
        is_pair = "/" in name and all(map(summary_named, name.split("/")))
        if (
            is_spread
            or is_pair
            or is_unchecked_row(name)
            or _TEST.search(name)
            or in_foot
            or are_counts
            or not name
        ):
            return unknown_statistic(row.label or "number")
        return None

    def _term(self, row: LabelledRow, items: Sequence[PlacedPart]) -> list[Cell]:
        families = families_in(row.section) or families_in(" ".join(self.group.headings))
        if "linear" in (described(text).family for text in (" ".join(self.group.headings), row.section)):
            families = ("coefficient",)
        equation = "" if row.own_model or families_in(row.section) else row.section
        units = [i.spot.text for i in items if i.named and i.named.name == "Unit" and i.spot.text != "1.0000"]
        heading = f"per {units[0]} units" if units else row.heading  # as SAS prints them
        template = replace(BLANK, label=row.label, heading=heading, equation=equation)
        headed = tuple(c.statistics[0].family for c in self.group.columns if c.role == "estimate")
        conventions = replace(self.conventions, families=families or self.conventions.families, headed=headed)
        return with_own_limits(list(term_cells(template, items, conventions)), items)


def _without_row_counts(draft: Draft) -> Draft:
    """A column such as `N` is the model's if it has one value throughout, and is otherwise unknown."""
    terms = {cell.row for cell in draft.cells if cell.statistic.role == "estimate"}
    columns: dict[str, list[int]] = {}
    for at, cell in enumerate(draft.cells):
        if cell.label and not cell.statistic.family:
            columns.setdefault(cell.statistic.name, []).append(at)
    for own in columns.values():
        alike = len({draft.cells[at].printed.text for at in own}) == 1 and len(own) in (1, len(terms))
        for at in own:
            cell = draft.cells[at]
            unknown = replace(cell, statistic=unknown_statistic(cell.statistic.heading))
            draft.cells[at] = replace(cell, label="", heading="") if alike else unknown
    return draft
