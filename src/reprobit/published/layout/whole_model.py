"""The statistics of a whole model: in rows at the foot, in facts beside a program's table, or in blocks."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby, pairwise

from reprobit.published.grid import Grid, GridCell
from reprobit.published.layout.class_tables import classification_names
from reprobit.published.layout.columns import label_width
from reprobit.published.layout.entries import entry_of, without_footnotes
from reprobit.published.layout.lines import HeadedBlock, Line, Spot
from reprobit.published.layout.roles import PlacedPart, number_cell
from reprobit.published.printed import plain
from reprobit.published.printed_table import BLANK, Cell, Slot
from reprobit.published.summary_names import other_summaries
from reprobit.published.vocabulary import Statistic, squeezed, summary_named, summary_or_unknown

_WITH_DF = re.compile(r"(\S+)\s+on\s+(\d+)(?: and (\d+))?\s+(?:degrees of freedom|df),?", re.I)
_STATED = re.compile(
    r"(?:([^=<,;.:]{1,50}(?:\. [^=<,;.:]{1,20}\.?)??) ?(?:=|(?=<))|,) ?"
    r"(<? ?-?(?:\d{1,3}(?:,\d{3})+|\d*\.?\d+)(?:\.\d+)?(?:e-\d+)?%?)"
    r"(?: ?(\([^\d()]{3,30}\)))?"
)
_QUALIFIED = re.compile(r" (?:for|in|before|after|without|with|when|if|among)\b")
_R2 = re.compile(r"R\^?2")
_DF_OF = {
    "null_deviance": "df_null",
    "deviance": "df_resid",
    "lr_chi2": "df_model",
    "wald_chi2": "df_model",
    "hosmer_lemeshow": "hosmer_lemeshow_df",
    "resid_se": "df_resid",
    "f": "df_model",
}
_P_OF = {
    "lr_chi2": "lr_p",
    "wald_chi2": "wald_p",
    "score_chi2": "score_p",
    "hosmer_lemeshow": "hosmer_lemeshow_p",
}
_IN_BLOCKS = {
    r".*\|2logl\|interceptonly": "null_minus2_loglik",
    r".*\|interceptonly": "",
    r"hosmer.*\|(chisq\w*|χ2)": "hosmer_lemeshow",
    r"hosmer.*\|df": "hosmer_lemeshow_df",
    r"hosmer.*\|(prchisq|sig)": "hosmer_lemeshow_p",
    r".*\|(likelihoodratio|(step\d+)?model)\|chisquare": "lr_chi2",
    r".*\|(likelihoodratio|score|wald|(step\d+)?model)\|df": "df_model",
    r".*\|(likelihoodratio|(step\d+)?model)\|(prchisq|sig)": "lr_p",
    r".*\|score\|chisquare": "score_chi2",
    r".*\|score\|prchisq": "score_p",
    r".*\|wald\|chisquare": "wald_chi2",
    r".*\|wald\|prchisq": "wald_p",
    r"associationof.*\|c\|": "auc",
    r".*\|\|llmodel": "loglik",
    r".*\|\w*intercept\|variance": "group_variance",
    r".*\|\w*intercept\|stddev": "group_sd",
    r"caseprocessing.*\|\w*includedinanalysis\|n": "n",
}
"""Statistics by their block's title, their label and their heading, squeezed. An empty name is unknown."""
_OF_THE_MODEL = ("", "value", "interceptandcovariates", "withcovariates")


def summary_cells(
    label: str, statistic: Statistic, items: Sequence[PlacedPart], decimal: str
) -> Iterator[Cell]:
    """The cells of a row at the foot. A test may have its degrees of freedom and its p beside it."""
    numbers = [item for item in items if item.part.texts]
    for at, (part, spot, _, named) in enumerate(numbers):
        role = named.role if named else "df" * squeezed(label).endswith("df")
        beside = {"df": _DF_OF, "p": _P_OF}.get(role, {}).get(statistic.name, "")
        own = summary_or_unknown(beside, f"{statistic.heading}: {named.heading if named else 'aside'}")
        if statistic.name == "f" and part.is_interval:  # `(df = 5; 24)`
            for name, text in zip(("df_model", "df_resid"), part.texts, strict=True):
                yield number_cell(BLANK, summary_or_unknown(name, name), text, spot, decimal)
            continue
        text = part.texts[0] if len(part.texts) == 1 else spot.text
        if not at or (role != "df" and part == numbers[0].part):  # N again, under the model's effects
            is_p = statistic.name in _P_OF and re.match(r"\(?(?:p|<)", text, re.I)  # in place of its test
            own = summary_or_unknown(_P_OF[statistic.name], label) if is_p else statistic
        template = replace(BLANK, other_summaries=other_summaries(own.name, squeezed(label)))
        yield _on_our_scale(number_cell(template, own, text, spot, decimal), plain(label))


def _on_our_scale(cell: Cell, label: str) -> Cell:
    """The cell, if its label or its size shows that it is printed with the other sign, or in other units."""
    name, printed = cell.statistic.name, cell.printed
    is_negated = label.startswith("-") == (name == "loglik") or (name, printed.text[0]) == ("loglik", "(")
    if name in ("loglik", "minus2_loglik") and is_negated and (printed.number > 0) == (name == "loglik"):
        return replace(cell, printed=replace(printed, number=-printed.number))
    is_share = cell.statistic.kind == "percent" and printed.number <= 1 and printed.decimals > 1
    is_percent = name.endswith(("r2", "auc")) and ("%" in label or printed.number >= 10)
    places = 0 if "%" in printed.text else 2 * (is_share - is_percent)
    moved = replace(printed, number=printed.number * 10**places, decimals=printed.decimals - places)
    return replace(cell, printed=moved) if places else cell


def with_paired_facts(grid: Grid) -> Grid:
    """The grid, with the names and values that stand side by side in its rows as facts."""
    pairs = [_pairs(row, grid.program) for row in grid.rows]
    rows = tuple(() if own else row for own, row in zip(pairs, grid.rows, strict=True))
    return replace(grid, rows=rows, facts=(*grid.facts, *chain(*pairs)))


def _pairs(row: Sequence[GridCell], program: str) -> list[tuple[GridCell, GridCell]]:
    """From statsmodels' `Df Model: | 5`, and from `Pseudo R2 | 0.04 | Number of obs | 74`."""
    if program == "statsmodels":
        return [pair for pair in pairwise(row) if pair[0].text.endswith(":")]
    cells = [cell for cell in row if cell.text]
    if program or len(cells) != 4 or [entry_of(cell.text).kind for cell in cells] != ["words", "numbers"] * 2:
        return []
    is_stated = cells[0].text != cells[2].text and all(
        summary_named(cell.text) or "dependent var" in cell.text for cell in cells[::2]
    )
    return list(zip(cells[::2], cells[1::2], strict=True)) * is_stated


def fact_cells(name: Spot, value: Spot, command: str, decimal: str) -> Iterator[Cell]:
    """The cells of a name and a value, such as `LR chi2(3)` and `12.5`, which holds two numbers."""
    statistic = summary_or_unknown("model_p" if name.text == "p-value" else name.text, name.text.rstrip(":"))
    if re.match(r"estat gof|lfit", command) and statistic.name.startswith(("model_p", "hosmer")):
        # Its p is not the model's, and we form ten groups.
        own = "hosmer_lemeshow_p" if statistic.name == "model_p" else statistic.name
        statistic = summary_or_unknown(own * bool(re.search(r"\bg\w*\(10\)", command)), name.text)
    both, counted = _WITH_DF.fullmatch(value.text), re.search(r"(?:chi|χ)\^?2 ?\((\d+)\)$", name.text)
    if both or (value.has_numbers and len(value.entry.parts[0].texts) == 1):
        template = replace(BLANK, other_summaries=other_summaries(statistic.name, squeezed(name.text)))
        yield number_cell(
            template, statistic, both[1] if both else value.entry.parts[0].texts[0], value, decimal
        )
    if both or (counted and statistic.name in _DF_OF):
        df = summary_or_unknown((_DF_OF | {"loglik": "df_resid"}).get(statistic.name, ""), f"{name.text}: df")
        text, spot = (both[2], value) if both else (counted[1] if counted else "", name)
        yield number_cell(BLANK, df, text, spot, decimal)
    if both and both[3]:
        yield number_cell(BLANK, summary_or_unknown("df_resid", "df"), both[3], value, decimal)


def noted_statistics(notes: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The names and values of the model's statistics in notes, as in `χ²(3) = 11.79, p = .008`."""
    last = ""
    text = plain(". ".join(notes)[:3000])
    text = re.sub(r"(?:[Mm]odel )?(χ\^?2) ?\((\d+), ?N ?= ?([\d,]+)\)", r"N = \3, \1(\2)", text)  # APA's form
    for found in _STATED.finditer(text):
        if _QUALIFIED.match(text, found.end()) or re.search(
            r"\b(?:test|model|hosmer)[ -].{0,40}:$", text[: found.start()], re.I
        ):
            continue  # of another model, as in `AIC = 99 for the empty model`
        before, value, after = (found[at] or "" for at in (1, 2, 3))
        name = re.sub(r"^(?:and|the|with) ", "", before.strip(), flags=re.I)
        name = name if summary_named(name) else name.rpartition(". ")[2]
        if not name and after and _R2.search(last):  # `R² = .06 (Cox & Snell), .09 (Nagelkerke)`
            name = "R2"
        if squeezed(name) in ("p", "pvalue", "df"):
            test = summary_named(last)
            name = (_DF_OF if name == "df" else _P_OF).get(test.name if test else "", "")
        elif name:
            last = name = f"{name} {after}" if summary_named(f"{name} {after}") and after else name
        if summary_named(name):
            yield name, value


def block_cells(grid: Grid, title: str, lines: Sequence[Line], decimal: str) -> Iterator[Cell]:
    """Every number of a block that has no terms, such as the fit statistics of SAS and SPSS."""
    placed = classification_names(grid, title, lines)
    top: list[Line] = []
    kept = (
        line
        for line in lines
        if line.texts not in ([], [title]) and (len(line.texts) > 1 or not line.spots[0].text)
    )
    for has_numbers, run in groupby(kept, lambda line: line.has_numbers):  # headings may come again
        if has_numbers:
            yield from _under_headings(title, top, list(run), placed, decimal)
        else:
            top = list(run)


def _under_headings(
    title: str, top: list[Line], body: list[Line], placed: dict[Slot | None, str], decimal: str
) -> Iterator[Cell]:
    headings = [
        " ".join(" ".join(line.spots[at].cell.text for line in top).split())
        for at in range(len(body[0].spots))
    ]
    is_value = summary_named(headings[0]) or headings[0] == "Min" or squeezed(headings[0]) == "chisquare"
    width = 0 if is_value else label_width(HeadedBlock(top, body))
    for line in body:
        label, ended = "", False
        for at, spot in enumerate(line.spots):
            if spot.has_numbers and (at >= width or spot.slot in placed or spot.has_decimals):
                by_heading = len(body) == 1 or (line is body[-1] and len(label) < 2)
                statistic = _in_block(title, label, headings[at], by_heading)
                if spot.slot in placed:
                    statistic = summary_or_unknown(placed[spot.slot], label or "number")
                vague = replace(
                    BLANK, other_summaries=other_summaries(statistic.name, squeezed(headings[at]))
                )
                yield number_cell(vague, statistic, without_footnotes(spot.text), spot, decimal)
                ended = True
            elif spot.text:  # a line may hold several pairs of a name and a value
                label, ended = spot.text if ended else f"{label} {spot.text}".strip(), False


def _in_block(title: str, label: str, heading: str, by_heading: bool) -> Statistic:
    key = "|".join(map(squeezed, (title, label, heading)))
    name = next((name for pattern, name in _IN_BLOCKS.items() if re.fullmatch(pattern, key)), None)
    if name is None and re.search(
        "partition|classification|notinthe|residuals|profile|analysisof", squeezed(title)
    ):
        name = label if not heading else ""
    if name is None:
        name = label if squeezed(heading) in _OF_THE_MODEL else heading * by_heading
    return summary_or_unknown(name, ": ".join(filter(None, (label, heading))) or title)
