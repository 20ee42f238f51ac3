"""The names and values that programs print around a table, such as `Number of obs = 74`."""

import re

from reprobit.published.readers.surroundings import CAPTION, NOTE

_EQUATION = re.compile(
    r"(?:^ *|  |(?<=\d) )([^\s=](?:[^\s=]|=(?=\S)|(?<=[<>])=| (?! )){1,60}?)"
    r" +=\s*(-?[\d.,]+(?:e[-+]\d+)?)(?=\s|$)"
)
_NAME = re.compile(r"(?:^ *|  |(?<=\d), ?|(?<=\d) )([A-Za-z](?:[^\s:,]| (?! )){0,60}?) *: +(?=\S)")
_SPACED_PAIR = re.compile(
    r"([A-Za-z](?:\S| (?! )){0,40}?|[01])(?: +|(?<=\)))(<?-?\d[\d.]*(?:e[-+]\d+)?)(?:  +|$)"
)
_TEST_WITH_DF = re.compile(r"([A-Za-z ()]{1,40}?) *= *([\d.]+ +on \d+ df), +p ?= ?(<? ?[\d.e-]+)")
_SAS_FACT = re.compile(
    r" *((?:Number|Sum|Name) of [A-Z](?:\S| (?! ))+|(?:[A-Z]\w+ )Variable(?: \(\w+\))?|Data Set"
    r"|Model|Distribution|Link Function|Optimization Technique|Likelihood Penalty|Log Likelihood)"
    r"  +(\S(?:\S| (?! ))*)"
)
_ANOVA = re.compile(
    r"(?:Source *\| +SS +df +MS|-+\+-+(?= )"
    r"|(Model|Residual|Total) *\| +([\d.e+-]+) +([\d,]+) +([\d.e+-]+))(.*)"
)
"""A line of the block that Stata's `regress` prints to the left of its facts."""


def stated_facts(line: str, program: str) -> tuple[list[tuple[str, str]], str]:
    """The names and values on a line, and what is left of it. A row of a table has none."""
    text = (
        re.sub(r"(?:(?<=\()|(?<=\d, )) +(?=\d)", "", line.strip()) if " =" in line else line.strip()
    )  # `F( 2,  9)`
    if re.match(r"Iteration \d+:", text):
        return [], ""
    if found := _ANOVA.fullmatch(text):
        sums = [
            (f"{found[1]} {name}", found[at]) for at, name in enumerate(("SS", "df", "MS"), 2) if found[1]
        ]
        return sums + stated_facts(found[5], program)[0], ""
    is_etable = text.startswith(("Dependent Var.:", "S.E.: ", "VCOV: "))  # rows of fixest's
    if (
        is_etable
        or NOTE.match(text)
        or CAPTION.match(text)
        or ("|" in text and not re.match("[Ff]ormula:", text))
    ):
        return [], line
    if program == "sas" and (found := _SAS_FACT.fullmatch(line)):
        return [(found[1], found[2])], ""
    if program == "stata" and (found := re.fullmatch(r"(?:y +)?= +(.+)", text)):  # above the table of mfx
        return [("y", found[1])], ""
    if program in ("gretl", "eviews", "rms") and not _SPACED_PAIR.sub("", text):
        return _SPACED_PAIR.findall(text), ""
    if found := _TEST_WITH_DF.match(text):
        return [(found[1], found[2]), (f"{found[1]} p", found[3])], text[found.end() :]
    equations = list(_EQUATION.finditer(text))
    if equations and equations[-1].end() == len(text) and "%" not in text:
        rest = _EQUATION.sub("", text).strip()
        pairs, rest = _pairs(rest) if "  " not in rest else ([], rest)
        return [*pairs, *((found[1], found[2]) for found in equations)], rest
    pairs, rest = _pairs(text)
    return pairs, rest if pairs else line


def _pairs(text: str) -> tuple[list[tuple[str, str]], str]:
    """From `Model: Logit    Df Residuals: 184`."""
    before, *parts = _NAME.split(text)
    pairs = list(zip(parts[::2], (value.strip() for value in parts[1::2]), strict=True))
    for _, value in pairs:
        is_row = "  " in value and not re.search(r" on +\d+ +degrees|^\w+ +\( \w+ \)$", value)
        if is_row or not re.search(r"\w", value) or len(value) > 300 or value == "BETA=0":
            return [], text
    return pairs, before.strip()
