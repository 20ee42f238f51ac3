"""The other ways in which programs write and test the models of particular families."""

from itertools import product

from reprobit.auditing.changes import Change, Options, settings
from reprobit.auditing.departures import CUTS
from reprobit.auditing.proof import Account
from reprobit.auditing.variants import Bench
from reprobit.auditing.within_estimators import singleton_rows
from reprobit.words import series

_ASKED_POINTS = (10, 20, 5, 8, 9, 11, 15, 30, 50)


def parametrisations(bench: Bench, _: object) -> list[list[Change]]:
    """The other bases of a multinomial model; the other signs, order and cuts of an ordered one."""
    fit, categories = bench.declared, bench.declared.sample.outcome.categories
    if fit.spec.alternative:
        return _turned_columns(bench)
    if categories is None:
        text, is_assay = (
            "5 added to the intercept, as in Finney's probits",
            fit.spec.trials and fit.spec.link == "probit",
        )
        return [[Change("plus_five", True, "parametrisation", text, 0)]] if is_assay else []
    if fit.family.name != "ordered":
        others = [level for level in categories.levels if level != categories.reference]
        printed = {target.equation for target in bench.targets if target}
        bases = [level for level in others if level not in printed] or others
        return [[Change("base", level, "reference", f"{level} as the base outcome")] for level in bases]
    sign, cause = "plus" if fit.convention.sign == "minus" else "minus", "parametrisation"
    signs = [[], [Change("sign", sign, cause, f"the cut {sign} the linear predictor")]]
    orders = [[], [Change("descending", True, cause, "the categories from highest to lowest")]]
    cuts = [[Change("cuts", kind, cause, text, bench.habit(kind))] for kind, text in CUTS.items()]
    return [[*first, *second] for first, second in product(signs, orders)] + cuts


def _turned_columns(bench: Bench) -> list[list[Change]]:
    """A column of a Cholesky factor may have either sign, and a negative diagonal entry shows which."""
    pairs = zip(bench.cells, bench.targets, strict=True)
    printed = {
        t.parameter: c.printed.number
        for c, t in pairs
        if t and t.parameter and c.statistic.name == "estimate"
    }
    levels = bench.design.factors[bench.spec.alternative or ""].levels
    names = [
        f"{column}.{row}" for column in levels if printed.get(f"{column}.{column}", 0) < 0 for row in levels
    ]
    text = "the other sign for a column of the Cholesky factor"
    return [[Change("turned", tuple(names), "parametrisation", text, 0)]] if names else []


def integrations(bench: Bench, account: Account) -> list[list[Change]]:
    """The usual numbers of quadrature points, others once one of those helps, and glmer's way with one."""
    counts = (7, 12, 25, *_ASKED_POINTS * (settings(account.variant).get("quadrature", 1) > 1))
    texts = {1: "Laplace's approximation", **{n: f"{n} adaptive quadrature points" for n in counts}}
    own = bench.spec.quadrature or bench.spec.convention.quadrature
    others = [points for points in texts if points != own and bench.spec.family == "random_intercept"]
    options = [[Change("quadrature", points, "quadrature", texts[points])] for points in others]
    if options and bench.spec.software in (None, "r"):
        text = "the determinant from the last step but one, as in R's glmer"
        laplace = [] if own == 1 else options[0]
        options += [[*laplace, Change("glmer", slack, "stopping-rule", text, 0)] for slack in (0, -1, 1)]
    return options


def heterogeneity(bench: Bench, _: object) -> list[list[Change]]:
    """Most programs for doses widen only the doses' limits by the heterogeneity factor."""
    if not bench.declared.is_heterogeneous:
        return []
    plain = Change("heterogeneity", False, "dispersion", "no heterogeneity factor for the coefficients", 0)
    return [[plain, Change("dose_heterogeneity", True, "interval", "that factor for the doses", 0)]]


def _fixed_effects(bench: Bench) -> list[tuple[str, ...]]:
    """The factors of a linear model that a program may have absorbed: each unprinted one, or all of them."""
    design, printed = bench.design, bench.printed_variables
    names = [name for name in design.factors if name in design.term_columns and name not in printed]
    names *= bench.declared.family.estimates_scale and () in design.terms
    return [(name,) for name in names] + [tuple(names)] * (len(names) > 1)


def absorptions(bench: Bench, _: object) -> Options:
    """The constant, the F test and R² as programs give them for absorbed factors."""
    for names in _fixed_effects(bench):
        texts = {"absorbed": f"{series(names)} absorbed", "within": f"R² within {series(names)}"}
        causes = {"absorbed": "parametrisation", "within": "fit-statistics"}
        changes = [Change(key, names, causes[key], texts[key], bench.habit("absorbs")) for key in texts]
        yield from (changes[:1], changes[1:], changes)


def singletons(bench: Bench, _: object) -> Options:
    """The rows left out that are alone in a level of an absorbed factor, as reghdfe leaves them out."""
    for names in _fixed_effects(bench):
        if len(singleton_rows(bench.declared.sample, names)):
            text = f"the rows dropped that are alone in a level of {series(names)}"
            yield [Change("singletons", names, "perfect-predictors", text, bench.habit("absorbs"))]


def panel_clusters(bench: Bench) -> list[list[Change]]:
    """Clusters by an absorbed factor, which is what `robust` means to xtreg."""
    columns = [v.column for v in bench.design.variables if (v.name,) in _fixed_effects(bench) and v.column]
    rivals = bench.habit("absorbs")
    nested = Change("cluster_correction", "g-nk-nested", "covariance", "its levels left out of k", rivals)
    return [
        [Change("cluster", name, "covariance", f"clusters by {name}", rivals), nested] for name in columns
    ]
