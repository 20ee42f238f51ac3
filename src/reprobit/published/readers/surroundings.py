"""How captions and notes start, by which they are told from the text around a table."""

import re

CAPTION = re.compile(
    r"\W{0,3}(?i:(?:(?:online|web|supplementa\w+|supporting|appendix|extended data) ){0,2}"
    r"(?:e?t ?able|tab\.|tabelle|tableau|tabla|tabela|tabella|tabel|cuadro|exhibit))\s*"
    r"(?P<number>(?:[A-Z]{1,3}[-. ]?)?\d+(?:[.-]\d+)*[A-Za-z]?|[IVXL]+|[A-Z])\b"
    r"(?!,|\)|\s+(?!cont)[a-z]+\s)|Table: "
)
"""`Table 2: Turnout`, but not the sentence `Table 2 shows turnout`."""
NOTE = re.compile(
    r"\W{0,2}(?:notes?|sources?|legend|abbreviations?|significance(?: levels?)?|signif\. codes)\s*[:.—–]"
    r"|\^?[*†‡§+]+\W{0,3}(?:p\b|sig|stat|ind|den|[<\d.]+%? ?(?:level|sig))"
    r"|\^[a-z\d] ?[a-z]{2}|(?-i:[a-z])\. [a-z]{2}"
    r"|.{0,200}\b(?:in|between) (?:\w+ )?(?:parenthes[ei]s|brackets)|exponentiated coef|marginal effects;"
    r"|.{0,40}[*∗]\W{0,2}p\s*[<≤]|---$",
    re.I,
)
LIKE_A_NOTE = re.compile(
    r"(?i:(?:\S+ ){0,5}(?:adjust\w+ for|controll?\w+ for|standard errors|dependent variable|reference cat)"
    r"|(?:model|column)s? \(?\w\)?(?::| is| adj| incl)|(?:cell )?entries are"
    r"|th(?:is|e) table (?:report|show|pres))"
    r"|\w{0,2}[A-Z]{2}\w? ?[,:=] \w|[Nn] ?= ?\d|[^.=]{1,40}= ?[-−]?\d*\.\d"
)
"""What authors put right under a table without calling it a note."""
PANEL = re.compile(r"(?:Panel|Part) \w\b|[A-H]\. [A-Z]")
CONTINUED = re.compile(r"\bcontinue[ds]\b|\bcont(?:'|’)?d\b|\bcont\.|\bconcluded\b", re.I)
