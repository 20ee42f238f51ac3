"""The statistics of a whole model, and the wordings that programs and authors have for them."""

import re
from typing import NamedTuple

_CHI = r"(?:chi2|χ2|x2|chisq(?:uared?)?)"
_R2 = r"(?:r2|rsq(?:uared?)?)"


class SummaryName(NamedTuple):
    heading: str
    wordings: str = ""
    """A pattern for its other labels, in lower case and with only their letters and digits."""
    kind: str = "number"


SUMMARY_NAMES = {
    "n": SummaryName(
        "N",
        "(?:total|valid)n|(?:total)?(?:no|num|number|n)?(?:of)?obs(?:ervations)?n?|numberofcases"
        "|samplesize|includedobservations",
        "count",
    ),
    "n_rows": SummaryName("Rows", "numberofobservationsused", "count"),
    "n_trials": SummaryName("Trials", "numberoftrials", "count"),
    "n_events": SummaryName("Events", "numberofevents", "count"),
    "n_nonevents": SummaryName("Non-events", kind="count"),
    "n_dropped": SummaryName("Rows dropped", kind="count"),
    "n_clusters": SummaryName(
        "Clusters", "(?:no|num|number|n)?(?:of)?clusters?|nclust|numberofpsus", "count"
    ),
    "n_groups": SummaryName("Groups", r"(?:no|num|number|n)(?:of)?groups\w*", "count"),
    "n_strata": SummaryName("Strata", "numberofstrata", "count"),
    "sum_weights": SummaryName("Sum of weights", "populationsize|weightedn"),
    "df_resid": SummaryName("Residual df", "designdf|dfresiduals?", "count"),
    "df_model": SummaryName("Model df", "dfm?|degreesoffreedom", "count"),
    "n_parameters": SummaryName("Number of parameters", kind="count"),
    "df_null": SummaryName("Null df", kind="count"),
    "loglik": SummaryName(
        "Log-likelihood",
        "(?:final|model|maximi[sz]ed)?log(?:pseudo)?lik(?:elihood)?(?:value|function)?|ll|logl|lnl",
    ),
    "full_loglik": SummaryName("Full log-likelihood"),
    "null_loglik": SummaryName("Null log-likelihood", "llnull|ll0|restrloglikelihood"),
    "minus2_loglik": SummaryName("−2 log-likelihood", "2x?log(?:lik(?:elihood)?)?|2ll|2logl"),
    "null_minus2_loglik": SummaryName("Null −2 log-likelihood"),
    "deviance": SummaryName("Deviance", "residualdeviance"),
    "null_deviance": SummaryName("Null deviance"),
    "pearson_chi2": SummaryName("Pearson chi-square", "pearson"),
    "aic": SummaryName("AIC", "aicvalue|akaikeinfcrit|akaikeinformationcriterion|akaikecrit(?:erion|aic)"),
    "bic": SummaryName("BIC", "sc|sbc|schwarzcriterion|bayesianinfcrit|bayesiancritbic"),
    "aicc": SummaryName("AICc"),
    "lr_chi2": SummaryName(
        "LR chi-square",
        rf"(?:lr|likelihoodratio|model)(?:test)?{_CHI}(?:df|test|statistic)?"
        rf"|(?:lr|likelihoodratio)test|{_CHI}(?:df)?|likelihoodratio|lrstatistic",
    ),
    "wald_chi2": SummaryName("Wald chi-square", rf"wald{_CHI}(?:df|test|statistic)?|waldtest|wald"),
    "score_chi2": SummaryName("Score chi-square", "score(?:logrank)?test|score"),
    "lr_p": SummaryName("LR p", "likelihoodratiotestp"),
    "wald_p": SummaryName("Wald p", "waldtestp"),
    "score_p": SummaryName("Score p", "score(?:logrank)?testp"),
    "model_p": SummaryName("Model p", rf"(?:prob|pr?){_CHI}|llrpvalue|probf|probfstatistic|problrstatistic"),
    "pseudo_r2": SummaryName(
        "Pseudo R²", rf"(?:pseudo)?{_R2}mcfadden|mcfaddens?(?:pseudo)?{_R2}?|pseudo{_R2}u?|r2p"
    ),
    "adj_pseudo_r2": SummaryName(
        "Adjusted pseudo R²", rf"adj(?:usted)?(?:pseudo|mcfaddens?){_R2}|mcfaddens?adj\w*"
    ),
    "aldrich_nelson_r2": SummaryName("Aldrich-Nelson R²", r"\w*aldrich(?:and)?nelson\w*"),
    "efron_r2": SummaryName("Efron R²", r"\w*efron\w*"),
    "latent_r2": SummaryName("McKelvey-Zavoina R²", r"\w*mckelvey\w*"),
    "cox_snell_r2": SummaryName(
        "Cox-Snell R²", rf"(?:pseudo)?{_R2}cox(?:and)?snell|cox(?:and)?snells?(?:pseudo)?{_R2}?|pseudorsqucs"
    ),
    "nagelkerke_r2": SummaryName(
        "Nagelkerke R²",
        rf"(?:pseudo)?{_R2}nagelkerke|nagelkerkes?(?:pseudo)?{_R2}?|maxrescaledrsquare|(?:pseudo{_R2})?cragguhler\w*",
    ),
    "r2": SummaryName("R²", f"(?:multiple)?{_R2}"),
    "adj_r2": SummaryName("Adjusted R²", f"adj(?:usted)?{_R2}|r2a(?:dj)?"),
    "resid_se": SummaryName("Residual std. error", "residualstandarderror|rootmse|stderroroftheestimate"),
    "f": SummaryName("F", "fstatistic|fstat|fvalue"),
    "parallel_chi2": SummaryName(
        "Parallel lines chi-square", "testofparallellines|scoretestfortheproportionaloddsassumption"
    ),
    "parallel_df": SummaryName("Parallel lines df", kind="count"),
    "parallel_p": SummaryName("Parallel lines p"),
    "boundary_lr_chi2": SummaryName(
        "Chi-square of independent errors",
        r"\w*chibar2(?:01)?(?<!probchibar2)|(?:lr|wald|likelihoodratio)testofrho0chi2",
    ),
    "group_variance": SummaryName(
        "Variance of the intercepts", r"var\w+intercept|\w+interceptvariance|τ00\w*"
    ),
    "group_sd": SummaryName("Deviation of the intercepts", r"sd\w*intercept\w*|\w+interceptstddev"),
    "boundary_p": SummaryName("p of independent errors", "probchibar2"),
    "tjur_r2": SummaryName("Tjur R²", "r2tjur"),
    "auc": SummaryName("AUC", "cstatistic|cindex|areaunderroccurve|auroc|aucroc|rocarea"),
    "somers_d": SummaryName("Somers' D"),
    "percent_correct": SummaryName(
        "Per cent correct",
        "(?:percent(?:age)?)?(?:correctly(?:predicted|classified)|(?:predicted|classified)correctly)"
        "|overallpercentage",
        "percent",
    ),
    "sensitivity": SummaryName("Sensitivity", "sensitivityprd", "percent"),
    "specificity": SummaryName("Specificity", "specificityprd", "percent"),
    "positive_predictive": SummaryName("Positive predictive value", "ppv|pospred", "percent"),
    "negative_predictive": SummaryName("Negative predictive value", "npv|negpred", "percent"),
    "true_positives": SummaryName("True positives", kind="count"),
    "false_positives": SummaryName("False positives", kind="count"),
    "true_negatives": SummaryName("True negatives", kind="count"),
    "false_negatives": SummaryName("False negatives", kind="count"),
    "percent_concordant": SummaryName("Per cent concordant", kind="percent"),
    "percent_discordant": SummaryName("Per cent discordant", kind="percent"),
    "percent_tied": SummaryName("Per cent tied", kind="percent"),
    "pairs": SummaryName("Pairs", kind="count"),
    "gamma": SummaryName("Gamma"),
    "tau_a": SummaryName("Tau-a"),
    "hosmer_lemeshow": SummaryName("Hosmer-Lemeshow chi-square", "hosmerlemeshowchi2|hosmerlemeshowχ2|hlχ2"),
    "hosmer_lemeshow_df": SummaryName("Hosmer-Lemeshow df", kind="count"),
    "hosmer_lemeshow_p": SummaryName("Hosmer-Lemeshow p", "hosmerlemeshowpvalue"),
}
_VAGUE_SUMMARIES = {
    "df_model": (r"df|degreesoffreedom", ("df_resid", "n_parameters")),
    "n": ("numberofcases", ("n_groups", "n_events")),
    "lr_chi2": (rf"(?:model)?{_CHI}(?:df)?", ("wald_chi2", "pearson_chi2")),
    "adj_pseudo_r2": (rf"adj(?:usted)?pseudo{_R2}", ("pseudo_r2", "adj_r2")),
    "pseudo_r2": (
        rf"pseudo{_R2}",
        ("nagelkerke_r2", "cox_snell_r2", "latent_r2", "adj_pseudo_r2", "efron_r2", "aldrich_nelson_r2"),
    ),
}


_BY_KEY_WORDS = {
    r"^n(?!agel|ull)|n$|obs|number|sample|total|cases|count|events|cluster|groups|individ|person|respond|partic"
    r"|patient|subject|househ|firms|beob": ("n", "n_events", "n_nonevents", "n_clusters", "n_groups"),
    r"lik|^2?(?:log|ln)?ll?(?:β|0|null|full|model|final|$)|devian": (
        *("loglik", "null_loglik", "minus2_loglik", "null_minus2_loglik", "deviance"),
    ),
    rf"{_R2}|ρ2|rho(?:2|sq)|pseudo|mcfad|nagelk": (
        "pseudo_r2",
        "nagelkerke_r2",
        "cox_snell_r2",
        "tjur_r2",
        "r2",
    ),
    rf"{_CHI}|wald|^lr|^g2|ratio": ("lr_chi2", "wald_chi2"),
    r"variance": ("group_variance",),
    r"param|nopar|npar": ("n_parameters",),
    r"aic|bic|akaike|schwarz|criter": ("aic", "bic", "aicc"),
    r"correct|accura|hitra|classif": ("percent_correct",),
    r"auc|roc|concord|cstat|^c$": ("auc",),
}


def guessed_summaries(letters: str) -> tuple[str, ...]:
    """The statistics that a squeezed label hints at, where it names none for certain."""
    return tuple(
        name for words, names in _BY_KEY_WORDS.items() if re.search(words, letters) for name in names
    )


def other_summaries(name: str, letters: str) -> tuple[str, ...]:
    """What else a squeezed label such as `chi2` may mean, beside the statistic of this name."""
    pattern, others = _VAGUE_SUMMARIES.get(name, ("", ()))
    return others if re.fullmatch(pattern, letters) else ()
