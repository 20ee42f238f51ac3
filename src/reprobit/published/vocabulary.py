"""The names of everything that a table may print. `auditing/quantities.py` computes each under the same key.

A statistic of a term is a role, such as `se`, in a family, such as `ame`. One of a model stands alone.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from reprobit.published.printed import plain
from reprobit.published.summary_names import SUMMARY_NAMES


class Measure(NamedTuple):
    heading: str
    subject: str = "term"
    """What the label names: a `term`, a `point`, or a `curve` (levels, a point or nothing)."""
    null: float | None = 0.0
    """The value that means no effect."""
    row: str | None = None
    """The family whose estimate and error this one restates."""


MEASURES = {
    "coefficient": Measure(""),
    "odds_ratio": Measure("Odds ratio", null=1.0, row="coefficient"),
    "exp_estimate": Measure("exp(b)", null=1.0),
    "profile": Measure("Profile"),
    "profile_or": Measure("Odds ratio, profile", null=1.0),
    "lr": Measure("Likelihood ratio", null=None),
    "mem": Measure("Effect at means"),
    "ame": Measure("Average effect"),
    "linear_predictor": Measure("Linear predictor", "point"),
    "probability": Measure("Probability", "point", None),
}

ROLES = {
    "estimate": (
        "Estimate",
        "b beta β coef coeff coefficient coefficients est estimates logodds logor coefest "
        "parameterestimate logitcoefficient βcoefficient βi",
    ),
    "se": (
        "Std. error",
        "error ep stderr stderror standarderror seb secoef coefse seest ses standarderrors stderrors "
        "stdevb seβ",
    ),
    "z": (
        "z",
        "zvalue zstat zstatistic zscore zratio t tvalue tstat tstatistic tratio statistic tstatistics "
        "zstatistics tvalues waldz",
    ),
    "abs_z": ("|z|", ""),
    "chi2": ("Chi-square", "wald wals waldchi2 waldchisquare waldchisq chisq χ2 waldχ2 waldsχ2 waldschi2"),
    "df": ("df", ""),
    "p": (
        "p",
        "pvalue pval pz pt prz prt prw prchisq prchi sig significance pvalues prchisquare probz waldp",
    ),
    "ci_low": (
        "Lower limit",
        "lower lowerbound lowerlimit lowercl lci lower95ci lowerci cilower conflow lcl ll 25 0025 lower95 "
        "lower095 95cilower 95conf",
    ),
    "ci_high": (
        "Upper limit",
        "upper upperbound upperlimit uppercl uci upper95ci upperci ciupper confhigh ucl ul 975 0975 upper95 "
        "upper095 95ciupper interval",
    ),
    "stars": ("Stars", "signif"),
}
"""Each role's heading, and other headings that mean it, as `squeezed` gives them."""


_LIMIT = r"(?=.*(?:\b(?:ci|ic|ki|cl)\b|conf\b|confi[da]e?n|limit|bound|\d %))"
_NO_NAME = (
    r"(?: (?:[ck][il]|ic|con[fi]|limit|bound|end|grenze|wald|\d|of\b|for\b|d[eu]).*| (?:or|odds ratio))?"
)
"""What may follow `low` in the heading of a limit, and not in `Low birth weight, OR (95% CI)`."""
_HEADINGS = {
    "ci_low": rf"{_LIMIT}.*\b(?:low(?:er)?|inf(?:erior)?|untere?|min){_NO_NAME}",
    "ci_high": rf"{_LIMIT}.*\b(?:high|up(?:per)?|sup(?:erior)?|obere?|max){_NO_NAME}",
    "lr p": r"p (?:value )?(?:lrt?|likelihood ratio)(?: test)?",
    "p": r"p (?:val\w*|wert|level)|val(?:or|eur) p|p valor"
    r"|sig\w* (?:level|p)|(?:two|2) (?:tailed|sided) p(?: value)?|prob",
    "se": r"(?:\w+ ){0,2}(?:std|standard|stand|st) err\w*(?: of (?:estimate|coef\w*|b|β))?"
    r"|standardfehler|s e m"
    r"|err(?:or|o|ore|eur) (?:est[aá]ndar|t[ií]pico|padr[aã]o|standard|type)|[eé]cart type"
    r"|(?:robust|cluster\w*|asymptotic) s ?e",
    "z": r"(?:robust |asymptotic |wald )?[zt] (?:val|stat|test|wert)\w*|val(?:or|eur) [zt]",
    "chi2": r"wald (?:stat\w*|test|x2|value)",
    "estimate": r"(?:regression|estimated|unstandardi[sz]ed) coef\w*|koeffizient|coeff?icientes?"
    r"|log odds ratio|b coef\w*",
    "odds_ratio": r"e [bβ]|exp(?:on\w+)? (?:[bβ]|beta|coef\w*|estimate)"
    r"|ra(?:z[oó]n|z[aã]o|pport) des? (?:odds|momios|chances|cotes)",
}
"""The headings that authors make up, by their key words."""
_ODDS_RATIOS = "or aor cor uor por ors odds_ratios oddsratio exp_b exp_β exp_coef point_estimate rrr"
_FAMILY_ALIASES = dict.fromkeys(_ODDS_RATIOS.split(), "odds_ratio") | {
    "exp_est": "exp_estimate",
    "lrt": "lr",
    "ape": "ame",
    "average_marginal_effect": "ame",
    "average_marginal_effects": "ame",
}
_ANY_EFFECT = re.compile(r"d[fy]_dx|marg(?:inal)?_eff(?:ects?)?|mfx|m_?e")
_ANCILLARY = re.compile(
    r"/\w+|_?(cut|threshold|tau|τ) ?\d+|[^|]+\|[^|]+|sigma_u|rho|_C_|(var|sd)\(.*\)", re.I
)
_BOUNDED = re.compile(r"/?(sigma2?(_[ue])?|alpha)|variance|rho|ρ|icc|(var|sd|corr) ?\(.*\)", re.I)
_QUALIFIER = re.compile(
    r"^(?:(?:un)?adjusted|adj|crude|(?:uni|multi)varia(?:te|ble)"
    r"|raw|nominal|asymptotic|bootstrap|robust|clustered|linearized|delta.method|[oe]im)\b"
)
_UNCHECKED = re.compile(r"scale|dispersion|(no|numberof)?iterations|hosmer(and)?lemeshow.*")
"""Rows that programs print among the terms or below them, and that reprobit does not compute."""
_DOSE = re.compile(r"(log_)?(?:ld|ed|lc|ec)(\d\d?(?:\.\d+)?)(_delta)?")


@dataclass(frozen=True)
class Statistic:
    name: str
    heading: str
    family: str = ""
    """Empty for a statistic of the whole model."""
    role: str = ""
    kind: str = "number"
    is_vague: bool = field(default=False, compare=False)
    """Whether the name was one such as `dy/dx`, which may be an average effect or one at the means."""

    @property
    def about(self) -> Measure | None:
        """The statistic's family. None for a statistic of the whole model, or an unknown one."""
        return _family(self.family)

    @property
    def rests_on_errors(self) -> bool:
        """Whether another covariance would change the statistic."""
        return self.role not in ("", "estimate") or self.name in (
            "wald_chi2",
            "wald_p",
            "score_chi2",
            "model_p",
            "f",
        )

    @property
    def is_signed(self) -> bool:
        """Whether it takes either sign, so that a minus means something."""
        about = self.about
        return bool(about and about.null == 0 and self.role in ("estimate", "z", "ci_low", "ci_high"))


INTERVAL = Statistic("interval", "Interval", "interval", "interval")
"""Two limits under one heading."""
TESTS = ("z", "abs_z", "chi2", "p", "df")


@lru_cache(maxsize=256)
def _family(name: str) -> Measure | None:
    found = _DOSE.fullmatch(name)
    if not found or not float(found[2]):
        return MEASURES.get(name)
    logged, delta = bool(found[1]), bool(found[3])
    heading = f"{'log ' * logged}LD{found[2]}{', delta method' * delta}"
    return Measure(heading, "curve", None)


@lru_cache(maxsize=4096)
def squeezed(heading: str) -> str:
    """Only the letters and digits, in lower case."""
    return re.sub(r"[\W_]", "", plain(heading).casefold())


_ROLE_NAMES = {
    squeezed(alias): name for name, (title, more) in ROLES.items() for alias in (name, title, *more.split())
} | {"z": "z"}
_SUMMARY_KEYS = {squeezed(text): name for name, row in SUMMARY_NAMES.items() for text in (name, row.heading)}


@lru_cache(maxsize=4096)
def summary_named(text: str) -> Statistic | None:
    """The statistic of a whole model that a name or a row's label means."""
    if re.fullmatch("BIC ?['′’]", text):  # Raftery's, which is measured from the null model
        return None
    if re.search(r"[∆△/]|^%\s*[Nn]$", text):  # a change, a ratio or a share of the statistic
        return None
    letters = squeezed(
        re.sub(r"(?<=\w)\s*\(((?:df\s*=)?\s*\d+(?:[,;]\s*\d+)?|smaller is better|95% CI)\)$", "", text)
    )
    worded = (name for name, row in SUMMARY_NAMES.items() if letters and re.fullmatch(row.wordings, letters))
    name = _SUMMARY_KEYS.get(letters) or next(worded, None)
    if name and re.search(r"\(\d+\)$", text) and not re.search("chi2|^f$|hosmer|deviance", name):
        return None  # only a test has degrees of freedom, and `Log L (0)` is the null model's
    return Statistic(name, SUMMARY_NAMES[name].heading, kind=SUMMARY_NAMES[name].kind) if name else None


def unknown_statistic(name: str) -> Statistic:
    """A statistic that reprobit does not compute, under its printed name."""
    return Statistic(name, name, "unknown")


def summary_or_unknown(name: str, otherwise: str) -> Statistic:
    """The statistic of a whole model with this name, or else an unknown one that is called `otherwise`."""
    return summary_named(name) or unknown_statistic(otherwise)


def is_unchecked_row(label: str) -> bool:
    """Whether the label is that of a row which is neither a term nor a statistic that we compute."""
    return bool(_UNCHECKED.fullmatch(squeezed(label)))


def statistic_of(family: str, role: str) -> Statistic:
    """The statistic with this role, such as `se`, in this family, such as `ame`."""
    about = _family(family)
    assert about is not None
    if family == "coefficient":
        name, heading = role, ROLES[role][0]
    elif role == "estimate":
        name, heading = family, about.heading
    else:
        prefix = "or" if family == "odds_ratio" and role.startswith("ci") else family
        title = ROLES[role][0]
        name, heading = f"{prefix}_{role}", f"{about.heading}: {title[0].lower()}{title[1:]}"
    return Statistic(name, heading, family, role, "count" if role == "df" else "number")


def statistic_in(family: str, role: str) -> Statistic:
    """As `statistic_of`, but the tests of an odds ratio are those of its coefficient."""
    return statistic_of("coefficient" if family == "odds_ratio" and role in TESTS else family, role)


def is_intercept(label: str) -> bool:
    """Whether the label is a program's or a journal's name for the intercept."""
    letters = squeezed(re.sub(r"^\d\d?\. ", "", label))
    name, symbol = "intercept[oe]?|o?const?|[ck]on?stante?|constantterm", "[βbγ]00?|α"
    return label == "ONE" or bool(re.fullmatch(f"(?:{symbol})?(?:{name})(?:{symbol})?|β0", letters))


def is_bounded(label: str) -> bool:
    """Whether the label names a variance or a correlation, whose limits are taken on another scale."""
    return bool(_BOUNDED.fullmatch(label.strip()))


def is_ancillary(label: str) -> bool:
    """Whether the label names a cut point or another parameter that is no term's coefficient."""
    return bool(_ANCILLARY.fullmatch(label.strip()))


@lru_cache(maxsize=4096)
def statistic_named(text: str) -> Statistic | None:
    """The statistic of a term that a name or a column's heading means."""
    text = _QUALIFIER.sub("", plain(text).casefold())
    if squeezed(text) == "lrt":
        return statistic_of("lr", "chi2")
    if role := _ROLE_NAMES.get(squeezed(text)):
        return statistic_of("coefficient", role)
    words = re.findall(r"(?:[^\W_]|(?<=\d)\.(?=\d))+", text)
    for count in range(min(len(words), 4), 0, -1):
        family, rest = "_".join(words[:count]), "".join(words[count:])
        vague = bool(_ANY_EFFECT.fullmatch(family))
        family = "ame" if vague else _FAMILY_ALIASES.get(family, family)
        role = _ROLE_NAMES.get(rest) if rest else "estimate"
        if role and _family(family):
            return replace(statistic_of(family, role), is_vague=vague)
    spaced = " ".join(re.findall(r"[^\W_]+|%", text))
    return next(
        (statistic_named(name) for name, form in _HEADINGS.items() if re.fullmatch(form, spaced)), None
    )


def dose_key(statistic: Statistic) -> tuple[bool, float] | None:
    """For a lethal dose: whether it is a logarithm, and its share."""
    found = _DOSE.fullmatch(statistic.family)
    return (bool(found[1]), float(found[2]) / 100) if found else None
