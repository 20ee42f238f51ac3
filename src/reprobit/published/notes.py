"""What the caption, the headings and the notes of a table say about its numbers and its models."""

from __future__ import annotations

import re
from collections.abc import Iterable

from reprobit.published.printed import plain, star_count
from reprobit.published.printed_table import Description
from reprobit.published.vocabulary import INTERVAL, Statistic, statistic_of, unknown_statistic

_LONGEST = 10_000
"""The characters of a table's notes that are read. More are running text that was taken for a note."""
_MARK = r"\*+|†|(?<![\w)])\+|(?<=['‘\"])\.(?=['’\"])|(?<![\w.)])\.(?=:| ?p ?<)"
_LEVEL = r"(?<!\d)(\d*[.,]\d+|\d\d?)(?!\d)\s*(%|per\s?cent)?"
_MARK_THEN_LEVEL = re.compile(
    rf"({_MARK})(?:[^\d*†+]{{0,40}}?(?:signif|\bp\b)[^\d*†+]{{0,40}}?|[^\w*†+]{{0,5}}?){_LEVEL}"
)
_ANY_MARK = r"\*+|[†‡§¶#]+|(?<![\w.])[a-h](?=\W|$|p ?<|signif)"
_ANY_MARK_THEN_LEVEL = re.compile(
    rf"({_ANY_MARK})[ :,=]*(?:(?:statistically )?significant at(?: the)? )?"
    rf"(?:p(?:[- ]value)? ?< ?=? ?|(?<=at )|(?<=the )){_LEVEL}"
)
_MARKS_THEN_LEVELS = re.compile(
    rf"((?:(?:{_ANY_MARK})(?:,? and |[,/] ?)){{1,3}}(?:{_ANY_MARK})) "
    r"\D{0,50}?signif((?:[^.]|\.\d){1,120})"
)
_ABOUT_STARS = re.compile(r"signif|\bp(?:[- ]?values?)?\s*[<=]|\bpr?\s*\(|\blevels?\b")
_BRACKETS = re.compile(r"(parenthes[ie]s|round brackets)|(square brackets|brackets)|(braces)")
_AFTER_SLASH = re.compile(
    r"\b(?:b|or|coef[\w.]*|estimates?|ratios?) ?/ ?(\w+(?:[- ](?:val|stat|err)\w*)?)"
    r"|([^.;]{1,40}) after (?:the|a) slash"
)
_RESAMPLED = (
    r"wild|bootstrap|randomi[sz]ation|permut|romano|westfall|f[dw]e?r\b|holm|bonferroni|multiple.[htc]"
)
_IN_BRACKETS = {
    rf"(?:{_RESAMPLED})[^.;]{{0,40}}?\bp[- ]?value|\bp[- ]?value[^.;]{{0,40}}?(?:{_RESAMPLED})|\bq[- ]?value"
    r"|conley[^;]{0,30}?errors|first diff|changes? in (?:\w+ ){0,2}prob|elasticit|standardi[sz]ed"
    r"|percent\w* change": unknown_statistic("number in brackets"),
    r"absolute (?:values? of )?(?:the )?(?:robust )?[zt]\b"
    r"(?:[- ]?(?:stat|value|ratio|score))?": statistic_of("coefficient", "abs_z"),
    r"\b[zt][- ]?(?:stat|value|ratio|score)": statistic_of("coefficient", "z"),
    r"\bp[- ]?value|significance levels": statistic_of("coefficient", "p"),
    r"standard.errors?|\bs\.?e\.?s?\b|std\.? ?err": statistic_of("coefficient", "se"),
    r"confidence (?:interval|limit|bound)|\bcis?\b": INTERVAL,
    r"wald (?:stat|chi)": statistic_of("coefficient", "chi2"),
    r"marginal effect": statistic_of("ame", "estimate"),
    r"odds.ratio": statistic_of("odds_ratio", "estimate"),
}
_FAMILIES = {
    r"(?:marginal|partial) effects?,? (?:\w+ ){0,3}at (?:the )?(?:\w+ )?means?|\bmems?\b|df/dx": ("mem",),
    r"average (?:marginal|partial) effect|\ba[mp]es?\b": ("ame",),
    r"(?:marginal|partial) effect|dy/dx": ("ame", "mem"),
    r"(?<!log )(?<!log-)odds.ratio|exponentiated|eform\b|relative.risk.ratio|hazard.ratio|^a?hr$": (
        "odds_ratio",
    ),
}
_ELSEWHERE = re.compile(
    r"\b(?:see|appendix|table [a-z]?\d+|available|robust to|similar|in the text|not (?:shown|reported)"
    r"|can be|may be|to (?:obtain|get|convert|compute)|multiply)\b"
)
_LINKS = {
    "cloglog": r"cloglog|complementary log",
    "probit": r"probit",
    "logit": r"logit|logistic",
    "cauchit": "cauchit",
}
_MODEL_FAMILIES = {
    "linear": r"\bols\b|\blpm\b|linear probability|least squares|^linear( model)?$"
    r"|(?<![\w-])(?<!generali[sz]ed )linear regression",
    "ordered": r"\bordered(model)?\b(?! (?:value|total))|\bordinal\b|\bo(?:logit|probit)\b"
    r"|proportional.odds|cumulative l",
    "multinomial": r"multinomin?al|\bmn?logit\b|generalized logit",
    "choice": r"alternative.specific",
    "conditional": r"(?<!specific )conditional (?:\(fixed.effects\) )?logi|\bclogit\b|fixed.effects logit",
    "bivariate": r"bivariate probit|\bbiprobit\b",
}
_METHODS = {"firth": r"firth|penali[sz]ed (?:maximum )?likelihood", "relogit": r"rare.events?|relogit"}
_FOREIGN = {
    "Bayesian": r"bayes(?!ian inf)|posterior|\bmcmc\b|cauchy (?:penalty|prior)|credible",
    "count": r"poisson|negative.binomial|\bneg\.? ?bin|count model",
    "survival": r"\bcox\b(?!.{1,5}snell)|weibull|proportional.hazard|hazard ratio|^(?:adjusted |a)?hr$"
    r"|, hr \(95",
    "risk-ratio": r"^(?:adjusted |crude |a)?(?:i?rr|risk ratio|relative risk|prevalence ratio)(?: \(.*)?$",
    "tobit": r"\btobit\b",
    "instrumental-variable": r"\b2sls\b|(?<!table )(?<!model )\biv[- ]?(?:probit|logit)\b|\bgmm\b",
    "selection": r"heckman|heckprob",
    "penalised": r"\blasso\b|\bridge\b|elastic.net",
    "GEE": r"\bgee\b",
}


_FOREIGN_ERRORS = {
    "bootstrap": r"bootstrap|vcovbs|vce\(bo",
    "jackknife": r"jack.?knife|vcovjk|vce\(ja",
    "replicate weights": r"replicate weights|repeated replication|\bbrr\b|svrepdesign",
    "Newey-West": r"newey|\bhac\b|vcovhac|driscoll",
    "Conley": r"conley|spatial(?:ly)? (?:auto)?correlat",
    "bias-reduced": r"\bcr[23]\b|\bhc[45]m?\b|bell.{1,5}mccaffrey",
    "dyadic": r"dyad(?:ic)?.(?:cluster.)?robust|dyadic cluster",
}
_ERRORS = r"standard.err|\bs\.?e\.?s?\b|std\.? ?err|confidence|\bcis?\b|[tz].(?:stat|value)|covariance"


def _folded(text: str) -> str:
    return " ".join(plain(text[:_LONGEST]).replace("^", "").casefold().split())


def is_note(text: str) -> bool:
    """Whether a line inside a table is a note on it."""
    text = _folded(text[:400])
    about_brackets = re.search(r"\bin (?:parenthes|(?:square )?brackets)", text)
    return bool(
        about_brackets
        or re.match(r"(?:notes?|sources?)\s*[:.]", text)
        or star_levels([text])
        or stars_for_other_marks([text])
    )


def star_levels(notes: Iterable[str]) -> dict[str, float]:
    """The level of each mark in a legend, such as `* p<0.1; ** p<0.05`. Empty without one."""
    text = _folded(" ".join(notes)).replace("‘", "'")
    if "*" not in text and "†" not in text:
        return {}
    if re.search(r"\* ?(?:0|null hypothesis value) outside", text):
        return {"*": 0.05}
    if not _ABOUT_STARS.search(text) and not re.search(r"\*\W*\d+ ?%(?! ?c)", text):
        return {}
    paired = {m: level for m, *number in _MARK_THEN_LEVEL.findall(text) if (level := _level(*number))}
    # `***, ** and * mark the 1, 5 and 10% levels`, and levels that stand before their marks.
    for sentence in re.split(r"(?<=[a-z)])\.\s|\.\s(?=\*+[,/])", text):
        marks = sorted(set(re.findall(_MARK, sentence)), key=star_count)
        percent = "%" if re.search(r"%|per\s?cent", sentence) else ""
        numbers = re.findall(_LEVEL, sentence)
        levels = {_level(n, unit or percent * (not re.search("[.,]", n))) for n, unit in numbers} - {0.0}
        if not paired.keys() >= set(marks) and len(levels) > 1 and _ABOUT_STARS.search(sentence):
            fits = len(marks) == len(levels)
            return dict(zip(marks, sorted(levels, reverse=True), strict=True)) if fits else {}
    return paired


def _marks_by_level(notes: Iterable[str]) -> dict[str, float]:
    """The marks of a legend as it pairs them with levels, the weakest first."""
    text = _folded(" ".join(notes))
    pairs = [(mark, _level(*number)) for mark, *number in _ANY_MARK_THEN_LEVEL.findall(text)]
    if len(pairs) < 2 and (listed := _MARKS_THEN_LEVELS.search(text)):
        marks, unit = re.findall(_ANY_MARK, listed[1]), "%" * bool(re.search(r"%|per\s?cent", listed[2]))
        numbers = [_level(number, unit) for number, _ in re.findall(_LEVEL, listed[2])]
        pairs = list(zip(marks, numbers, strict=True)) if len(marks) == len(numbers) else []
    return dict(sorted(pairs, key=lambda pair: -pair[1]))


def has_disordered_legend(notes: Iterable[str]) -> bool:
    """Whether the legend gives more stars to a weaker level, as by the slip `** p<0.5`."""
    counts = [len(mark) for mark, level in _marks_by_level(notes).items() if level and mark[0] == "*"]
    return counts != sorted(counts)


def stars_for_other_marks(notes: Iterable[str]) -> dict[str, tuple[str, float]]:
    """Where a legend uses letters or daggers for its stronger levels: each mark's stars, and its level."""
    levels = _marks_by_level(notes)
    is_usual = all(set(mark) == {"*"} or (mark == "†" and not at) for at, mark in enumerate(levels))
    if is_usual or not 1 < len(levels) == len(set(levels.values()) - {0}) < 5:
        return {}
    return {mark: ("*" * count, level) for count, (mark, level) in enumerate(levels.items(), 1)}


def _level(number: str, percent: str) -> float:
    level = round(float(number.replace(",", ".")) / (100 if percent else 1), 12)
    level = round(1 - level, 12) if percent and level >= 0.9 else level  # of confidence
    return level if 0 < level <= 0.5 else 0.0


def one_tailed_rows(notes: Iterable[str]) -> str | None:
    """None unless the notes declare one-tailed tests; then the words that limit them to some rows, if any."""
    text = _folded(" ".join(notes))
    found = re.search(r"(?:one|1|single)[- ](?:tail|sid)\w*([^.;]*)", text)
    if not found:
        return None
    limited = re.search(r"\b(?:for|where|when|if|on) (?!all\b)(.+)", found[1])
    return limited[1] if limited else "some" if re.search(r"two[- ](?:tail|sid)", text) else ""


def bracket_meanings(notes: Iterable[str]) -> dict[str, Statistic]:
    """What the notes say stands in `(`, `[` and `{`. The empty key has the first meaning that they give."""
    said: dict[str, list[Statistic]] = {}
    for sentence in re.split(r"(?<=[a-z)]{3}|..\d)(?<!std)(?<!err)\.\s|;", _folded(". ".join(notes))):
        mentions = list(_BRACKETS.finditer(sentence))[:3]
        starts = [0, *(mention.end() for mention in mentions)]
        for start, mention in zip(starts, mentions, strict=False):
            subject = re.split(
                r"\b(?:based on|computed|calculated|derived|using)\b", sentence[start : mention.start()]
            )
            before = _meanings(subject[0]) if len(subject) > 1 and families_in(subject[0]) == () else []
            before = before or _meanings(" ".join(subject))
            after = _meanings(sentence[mention.end() :])
            says_after = re.match(r" (?:are|is|contain|show|report|give|denote)", sentence[mention.end() :])
            if found := (says_after and after[:1]) or before[-1:] or after[:1]:
                said.setdefault("([{"[(mention.lastindex or 1) - 1], []).append(found[0])
    for slash in _AFTER_SLASH.finditer(_folded(". ".join(notes))):
        said.setdefault("/", []).extend(_meanings(re.sub(r"\bp\b", "p value", slash[1] or slash[2]))[-1:])
    # Where columns differ in what their brackets hold, the refit decides.
    meanings = {bracket: all_said[0] for bracket, all_said in said.items() if len(set(all_said)) == 1}
    first = next((meaning for meaning in meanings.values() if meaning.family != "unknown"), None)
    return meanings | {"": first} if first and len(meanings) == len(said) else meanings


def _meanings(text: str) -> list[Statistic]:
    found = re.finditer("|".join(f"({words})" for words in _IN_BRACKETS), text)
    return [list(_IN_BRACKETS.values())[(mention.lastindex or 1) - 1] for mention in found]


def families_in(text: str) -> tuple[str, ...]:
    """What the words may call the main numbers, if they call them anything but coefficients."""
    text = _folded(text)
    return next((families for words, families in _FAMILIES.items() if re.search(words, text)), ())


def in_hundredths(text: str) -> tuple[str, ...]:
    """The families whose numbers the words declare to be multiplied by 100."""
    found = re.search(
        r"(effects?|coefficients|estimates|entries)\b(?:(?! for )[^.;]){0,60}?"
        r"(?:(?:multiplied|scaled) by 100|[×x*] ?100|in percent(?:age points)?)(?![\d,]\d|\w| of)",
        _folded(text),
    )
    return () if not found else ("ame", "mem", *["coefficient"] * (not found[1].startswith("effect")))


def about_this_table(notes: Iterable[str]) -> str:
    """The notes without the clauses that point to other results, or tell how to get them."""
    clauses = re.split(r"(?<=\. )|(?<=;)", _folded(". ".join(notes)))
    return "".join(clause for clause in clauses if not _ELSEWHERE.search(clause))


def speaks_for_all(text: str) -> bool:
    """Whether words such as `odds ratios` are said of every main number, and not of some."""
    others = r"(?<!exponentiated )coefficient|estimates|column|model \(?\d|panel|bracket|log.odds"
    return not re.search(others, re.sub("(?:intervals|errors) in brackets", "", _folded(text)))


def level_in(text: str) -> float | None:
    """The confidence level that the words state, if they state just one."""
    if quantiles := re.search(r"\[(0\.\d+) (0\.\d+)\]", text):  # statsmodels
        return round(float(quantiles[2]) - float(quantiles[1]), 3)
    levels = set(
        re.findall(r"(?<![\d.])([5-9]\d(?:\.\d)?)\s*% ?(?:wald )?(?:c\.?i|conf|interval)", _folded(text))
    )
    return round(float(levels.pop()) / 100, 3) if len(levels) == 1 else None


def _foreign_errors(text: str) -> str:
    """The kind of the table's first errors, if the words name one that no refit gives."""
    for clause in re.split(r"(?<!std)(?<!s\.e)\. |;", about_this_table([text])):
        if "parenthes" in text:  # what stands in other brackets is a second kind, and unchecked anyway
            clause = re.sub(r"(?:(?!parenthes).)*(?:brackets|braces)", "", clause)
        kinds = [kind for kind, words in _FOREIGN_ERRORS.items() if re.search(words, clause)]
        if kinds and re.search(_ERRORS, clause):
            return kinds[0]
    return ""


def described(text: str) -> Description:
    """What the words say of a model. Words that name two links, or two kinds of model, say nothing."""
    text, folded = " ".join(plain(text[:_LONGEST]).split()), _folded(text)

    def only(patterns: dict[str, str]) -> str:
        found = [name for name, words in patterns.items() if re.search(words, folded)]
        return found[0] if len(found) == 1 else ""

    cluster = re.search(
        r"clusters in (\w+)|"
        r"cluster(?:ed|ing)(?: standard.errors)? (?:by|on|at|within|\()(?: the)? ?([\w -]{1,60}?)"
        r"(?: level|\)|[.,;]| in | are |$)|\b(\w+)-clustered",
        text,
        re.I,
    )
    outcome = re.search(r"dep(?:endent|\.) var(?:iable|\.)?\s*(?:is|:|=)\s*([^.;]+)", text, re.I)
    errors = {"cluster": "cluster", "robust": r"robust\b|huber|sandwich|heterosk"}
    link, family, foreign = only(_LINKS), only(_MODEL_FAMILIES), only(_FOREIGN)
    has_link = re.search("|".join(_LINKS.values()), folded)
    mixed = has_link and (family == "linear" or (foreign and foreign not in ("Bayesian", "penalised", "GEE")))
    return Description(
        outcome=outcome[1].strip() if outcome else "",
        family="" if mixed else family,
        link="" if mixed else link,
        method=only(_METHODS),
        covariance=next((name for name, words in errors.items() if re.search(words, folded)), ""),
        foreign_errors=_foreign_errors(folded),
        cluster=next(filter(None, cluster.groups()), "") if cluster else "",
        level=level_in(text),
        foreign="" if mixed and not re.search(r"iv.?(pro|lo)|heck", folded) else foreign,
    )
