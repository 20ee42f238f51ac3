"""What the heading of a column says: which statistics stand under it, and which words name the model."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from reprobit.published.layout.entries import without_footnotes
from reprobit.published.printed import plain
from reprobit.published.vocabulary import INTERVAL, Statistic, squeezed, statistic_named

_KIND = r"(?:(?:wald|likelihood.ratio|profile.likelihood|asymptotic)\s*)?"
_INTERVAL = re.compile(
    rf"{_KIND}(?:\d\d(?:\.\d)?\s*%)?\s*{_KIND}"
    r"(?:c\.?\s?i\.?|ic|ki|conf\.? ?int\.?"
    r"|(?:conf\w*\.?|fiducial) (?:interval|limits)s?|limits|(?<=% )interval)"
    r"(?: ?\(?\d\d\s*%\)?)?(?: for .*| (?:of )?(?:odds.ratio|or))?",
    re.I,
)
_BEFORE_INTERVAL = re.compile(r"\s(?=(?:and )?\d\d\s*%)")
_ADJUSTMENT = re.compile(r"\b(?:(?:un)?adjusted|crude|[acu]OR|(?:uni|multi|bi)varia(?:te|ble))\b", re.I)
_SAMPLE_SIZE = re.compile(r"[,;]?\s*\(?\b[nN]\s*=\s*(\d(?:[\d,. ]*\d)?)\)?")


@lru_cache(maxsize=1024)
def statistics_in(text: str) -> tuple[Statistic, ...]:
    """The statistics that a heading names; none unless it starts with one."""
    if len(text) > 80:
        return ()
    text = plain(without_footnotes(re.sub(r"\be\^b\b", "exp(b)", text)))
    whole = _statistic(text)
    before = _statistic(text.partition("(")[0]) if text.endswith(")") else None
    if whole and not (whole.role in ("se", "z", "p") and before and before.role == "estimate"):
        return (whole,)
    pieces = [p.strip() for p in re.split(r"[()\[\]±,;]|\s/\s", _BEFORE_INTERVAL.sub(",", text)) if p.strip()]
    named = [_statistic(piece.removeprefix("and ")) for piece in pieces]
    if not named or not named[0]:
        wrapped = re.fullmatch(r"(\w+\s?\(\w+\))\s*([(\[].*)", text)  # exp(B) (95% CI)
        return statistics_in(wrapped[1]) + statistics_in(wrapped[2]) if wrapped else ()
    if len(pieces) > 1 and (joined := _statistic(f"{pieces[0]} {pieces[1]}")) and not named[1]:
        named[0] = joined
    return tuple(filter(None, named))


def _statistic(text: str) -> Statistic | None:
    if re.match(r"exp ?\(-", text, re.I):
        return None
    for form in (text, re.sub(r"\^\d$|[*†]+$", "", text)):
        if _INTERVAL.fullmatch(form.strip("[]() ")):
            return INTERVAL
        if (named := statistic_named(form)) and named.name not in ("lr", "profile"):  # these head models
            return named
    return None


def read_heading(
    stack: Sequence[str], row: Sequence[str] = ()
) -> tuple[tuple[str, ...], tuple[Statistic, ...]]:
    """What each text above a column says of the model, and the statistics that they name together.

    `row` has the lowest headings of all columns, which may share a start, as `logit_coef` and `logit_p` do.
    """
    words = [_SAMPLE_SIZE.sub("", text).strip() for text in stack]
    filled = [at for at, text in enumerate(words) if text]
    for start in filled[-3:]:
        lower = [words[at] for at in filled if at >= start]
        statistics, alone = statistics_in(" ".join(lower)), statistics_in(lower[-1])
        if lower[-1].startswith("(") and not alone and len(lower) > 1:
            continue  # a model's number
        if len(lower) > 1 and not alone and statistics == statistics_in(lower[0]) and len(lower[0]) > 9:
            continue  # a model's name, under a heading that is complete without it
        if len(lower) > 1 and alone and statistics_in(lower[0]) == (INTERVAL,):
            statistics = alone  # `Lower` under `95% CI`
        elif len(lower) > 1 and alone and alone[0].role == "estimate" and (statistics == alone or alone[1:]):
            continue
        if statistics:
            adjustment = _ADJUSTMENT.search(" ".join(lower))
            kept = [*words[:start], *[""] * (len(words) - start - 1), adjustment[0] if adjustment else ""]
            return tuple(kept), statistics
    for at in filled[-1:]:  # `Age-adjusted OR (95% CI)`
        for space in list(re.finditer(r"[\s:,_]+", words[at]))[:12]:
            lead, rest = words[at][: space.end()], words[at][space.end() :]
            named = statistics_in(rest)
            ends = {statistics_in(text.removeprefix(lead)) for text in row if text.startswith(lead)}
            is_main = (
                named
                and named[0].role == "estimate"
                and (len(named) > 1 or re.match(r"OR\b|(?i:odds.r)", rest))
            )
            if is_main or (named and len(ends - {()}) > 1):
                return (*words[:at], words[at][: space.start()], *words[at + 1 :]), named
    for at in filled:  # `Odds ratio` over `(2)`
        if len(words[at]) > 1 and (named := statistics_in(words[at])) and named[0].role == "estimate":
            return (*words[:at], "", *words[at + 1 :]), named
    return tuple(words), ()


def mended(stacks: list[list[str]]) -> list[list[str]]:
    """The texts above each column, also where a heading's words were dealt wrongly to two neighbours."""
    for left, right in pairwise(stacks[1:]):
        if not any(right) or read_heading(right)[1] or not read_heading(left)[1]:
            continue
        whole = [
            one if one == other else f"{one} {other}".strip() for one, other in zip(left, right, strict=True)
        ]
        first, _, rest = right[-1].partition(" ")
        if statistics_in(" ".join(whole).strip()) == (INTERVAL,):
            left[:] = right[:] = whole
        elif rest and statistic_named(f"{left[-1]} {first}") and statistic_named(rest):
            left[-1], right[-1] = f"{left[-1]} {first}", rest
    return stacks


def sample_size_in(text: str) -> str:
    """The number in a heading such as `Women (n = 312)`, or nothing."""
    found = _SAMPLE_SIZE.search(text)
    return found[1] if found else ""


def is_joint_test(heading: str) -> bool:
    """Whether the heading names a test across levels or models, such as `P for trend`."""
    return bool(re.match(r"p(?:values?)?(?:for|of)?(?:linear)?(?:trend|interac|heterog)", squeezed(heading)))


def is_model_number(heading: str) -> bool:
    """Whether the heading only counts the models, as `(2)`, `Model 2` and `II` do."""
    counted = re.fullmatch(r"(model|column|col|m)?\d+[a-z]?|(model)?(i{1,3}|iv|vi{0,3})", squeezed(heading))
    return bool(counted) and not re.search(r"%$|^\[0\.\d+$", heading)
