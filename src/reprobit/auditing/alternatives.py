"""The other ways to fit a model that the search tries, in axes of options that exclude each other."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from reprobit.auditing import family_options, gaps, mistakes, statistic_options
from reprobit.auditing.cell_values import estimates_within
from reprobit.auditing.changes import Change, Options, as_habits, combined, other_values, settings
from reprobit.auditing.classification import Classification
from reprobit.auditing.definitions import DEFINITIONS, definitions
from reprobit.auditing.departures import ERRORS, Recoding
from reprobit.auditing.proof import Account
from reprobit.auditing.replay import stops
from reprobit.auditing.variants import Bench
from reprobit.columns.expressions import Expression, parse_expression
from reprobit.columns.frame import Frame
from reprobit.columns.thresholds import cells_moved
from reprobit.design.formula import parse_formula
from reprobit.errors import InputError
from reprobit.families.links import LINKS
from reprobit.inference.nesting import nested_parameters
from reprobit.published.vocabulary import Statistic, dose_key
from reprobit.study.software import SOFTWARE
from reprobit.words import series

OPTIMISER = Change("optimiser", True, "optimiser", "the tolerance of a general optimiser", 0)
SIMULATION = Change("optimiser", "simulated", "simulation", "the error of simulated draws", 0)


class Axis(NamedTuple):
    """The options for some keys, given the best account so far."""

    keys: tuple[str, ...]
    options: Callable[[Bench, Account], Options]
    moves: Callable[[Statistic], bool] = lambda statistic: True
    """Whether it can change this statistic."""
    moves_estimates: bool = False
    needs_estimates: bool = False
    """Whether it is worth trying only once the estimates are nearly right."""
    adds: bool = False
    """Whether an option joins the earlier ones of its axis, instead of replacing them."""


def _events(bench: Bench, _: Account) -> Options:
    spec, outcome = bench.spec, bench.declared.sample.outcome
    if not outcome.has_events:
        return []
    if outcome.event is None:
        counted = parse_formula(spec.formula).outcome.source
        formula = spec.formula.replace(
            counted, f"I({f'`{spec.trials}`' if spec.trials else 1} - {counted})", 1
        )
        return [[Change("formula", formula, "event", "the failures as the event")]]
    return [[Change("event", outcome.other, "event", f"{outcome.name} = {outcome.other} as the event")]]


def _links(bench: Bench, account: Account) -> Options:
    # A likelihood with several maxima needs many starts, and the cauchit's slopes are far from the others'.
    dear = bench.size > 200_000 or estimates_within(account.cells, account.values, 0.05)
    names = [n for n in bench.declared.family.links if n in LINKS and (LINKS[n].concave or not dear)]
    return other_values("link", "link", bench.spec.link, {name: f"the {name} link" for name in names})


def version_change(name: str) -> Change:
    """The change to another copy of the data."""
    return Change("version", name, "data-version", f"the data version {name}")


def _versions(bench: Bench, _: Account) -> Options:
    names = [name for name, data in bench.data.items() if name is not None and data is not None]
    return [[version_change(name)] for name in names]


def cleanings(bench: Bench, _: object = None) -> list[list[Change]]:
    """One option for each trap in the data that leaving out rows, or reading labels, would avoid."""
    return [
        [Change("avoided", trap, "data-cleaning", f"the {trap.kind} fault of {trap.column} mended")]
        for trap in bench.declared.sample.traps
        if trap.rows or trap.kind == "numeric-labels"
    ]


def _gaps(bench: Bench, _: Account) -> Options:
    others = [spec for spec in bench.models if spec.formula and spec != bench.spec]
    fillings = gaps.fillings(bench.spec, bench.main) if bench.declared.sample.dropped.total else ()
    return [*gaps.common_samples(bench.spec, others, bench.main), *fillings]


def _other_aliases(bench: Bench, _: Account) -> Options:
    """Where a printed term repeats others and so is left out, each unprinted column left out in its place."""
    fit, printed = bench.declared, bench.printed_variables
    if printed.isdisjoint(np.array(fit.names)[fit.estimate.whole.aliased]):
        return []
    unprinted = [
        v.column
        for v in bench.design.variables
        if v.column and v.name not in {*printed, *bench.design.factors}
    ]
    return [[Change("recoded", Recoding(name, 0), "reference", f"{name} left out")] for name in unprinted]


def _stored_floats(bench: Bench, _: Account) -> Options:
    """For columns that give other rows or values in a program that compares floats as they are stored."""
    sample, kept = bench.declared.sample, bench.spec.filter
    used = [variable.expression for variable in (sample.encode.response, *sample.design.variables)]
    used += [parse_expression(kept)] if kept else []
    used = [one for one in used if not one.column or one.column in sample.codebook.as_stored]
    inputs = {name for one in used for name in one.columns}
    moved = cells_moved(bench.main, inputs, partial(_evaluated, used)) if used else {}
    columns = tuple(sorted({name for one in used if one.text in moved for name in one.columns}))
    text = f"the thresholds on {series(columns)} compared with 32-bit floats"
    return [[Change("stored_floats", columns, "float-threshold", text)]] if columns else []


def _narrow_floats(bench: Bench, account: Account) -> Options:
    """The predictors rounded to 32 bits, which moves a seventh digit and no more."""
    text = "the data held as 32-bit floats, as in Stata"
    change = Change("narrowed", bench.design.columns, "floating-point", text, bench.habit("floats"))
    return [[change]] * any(map(account.is_near, account.misses))


def _evaluated(expressions: list[Expression], frame: Frame) -> Frame:
    return Frame({one.text: one(frame) for one in expressions}, frame.rows)


def _methods(bench: Bench, account: Account) -> Options:
    spec = bench.spec
    if not bench.declared.is_binomial or (account.holds and spec.method != "relogit"):
        return []
    if bench.declared.estimate.space.absorbs:  # the other methods would need a column for each level
        return []
    texts = {"ml": "plain maximum likelihood", "firth": "Firth's penalty"}
    options = other_values("method", "method", spec.method, {} if spec.population_rate else texts)
    if spec.link == "logit" and not spec.population_rate:
        rare = [Change("method", "relogit", "method", "the correction for rare events")] * (
            spec.method != "relogit"
        )
        options += [[*rare, *rate] for rate in other_values("population_rate", "method", None, _rates(bench))]
    return options


def _rates(bench: Bench) -> dict[float, str]:
    """The rates of events in the wider sets of rows that the model's are drawn from, in words."""
    fit, rates = bench.declared, {}
    plain: dict = {"formula": f"{fit.sample.encode.response.source} ~ 1", "factors": {}, "cluster": None}
    for where, kept in {
        "in the whole data": None,
        "before incomplete rows are dropped": fit.spec.filter,
    }.items():
        with suppress(InputError):
            totals = fit.family.sample(
                fit.spec.model_copy(update={**plain, "filter": kept}), bench.main
            ).totals
            rate = totals.events / totals.mass
            rates[totals.rows] = rate, f"the rate of events {where} ({rate:.4g}) as the population's"
    return dict(rate for rows, rate in rates.items() if rows != fit.sample.totals.rows)


def _weights(bench: Bench, _: Account) -> Options:
    spec = bench.spec
    text = f"the weights as {'sampling weights' if spec.weights else 'frequencies'}"
    swapped = Change("weights", "swapped", "weights", text, bench.habit("one-kind-of-weights"))
    if bool(spec.weights) == bool(spec.sampling_weights):
        return []
    totals, is_linear = bench.declared.sample.totals, bench.declared.family.estimates_scale
    text = "the weights as inverse variances" if is_linear else "the weights scaled to a mean of 1"
    precisions = Change("precisions", totals.rows / totals.mass, "weights", text, swapped.rivals)
    if spec.trials:
        return [[swapped]]
    return [[swapped], [precisions], *[[swapped, precisions]] * (not spec.weights)]


def _contrasts(bench: Bench, account: Account) -> Options:
    factors = bench.design.factors
    if not any(target and not target.atoms for target in bench.targets):  # no constant is printed
        factors = {name: factor for name, factor in factors.items() if not bench.declared.absorbs(factor)}
    printed = {atom for target in bench.targets if target and len(target.atoms) == 1 for atom in target.atoms}
    declared = {name: factor.reference for name, factor in factors.items()}
    now = declared | dict(settings(account.variant).get("references", ()))
    unprinted = {name: [v for v in f.levels if (name, v) not in printed] for name, f in factors.items()}
    choices = [
        now,
        declared,
        now | {name: levels[0] for name, levels in unprinted.items() if len(levels) == 1},
        *({name: f.levels[end] for name, f in factors.items()} for end in (-1, 0)),
        *(now | {name: level} for name, levels in unprinted.items() if len(levels) < 8 for level in levels),
    ]
    references = []
    for choice in choices:
        moved = tuple((name, level) for name, level in choice.items() if level != declared[name])
        text = " and ".join(f"{level} as the reference of {name}" for name, level in moved)
        references.append([Change("references", moved, "reference", text)] if moved else [])
    codings = {coding: f"{coding} coding" for coding in ("treatment", "effect")}
    in_use = {factor.coding for factor in factors.values()}
    others = other_values("coding", "coding", in_use.pop() if len(in_use) == 1 else None, codings)
    # Rows that are numbered and not named may be the trends of an ordered factor.
    ordered = tuple(sorted({name for name, level in printed if isinstance(level, int)}))
    trends = [[Change("trends", ordered, "coding", "polynomial contrasts", 1)]] * bool(ordered)
    return [*trends, *combined(references, others), *combined(trends, references[1:])] if factors else []


def _covariances(bench: Bench, account: Account) -> Options:
    fit, spec, now = bench.declared, bench.spec, bench.converged(account.variant)
    kinds = {} if now.family.canonical else {kind: f"{kind} information" for kind in ("observed", "expected")}
    breads = other_values("information", "information", fit.information_kind, kinds)
    sandwiches = {"model": "model-based errors", "hc0-n": "robust errors (HC0 times N/(N-1))"}
    sandwiches |= {f"hc{k}": f"robust errors (HC{k})" for k in range(4)}
    meats = other_values("covariance", "covariance", fit.sandwich or "model", sandwiches)
    if spec.sampling_weights:  # every program's survey procedure has this one
        meats = as_habits(meats, "hc0-n")
        # It comes with t tests, and limits may come no nearer under either change alone.
        usual = [
            meat
            for meat in meats
            if meat and meat[0].value == "hc0-n" and "df" not in settings(account.variant)
        ]
        meats += map(list, combined(usual, list(statistic_options.tests(bench, account))[1:2]))
    if spec.cluster:
        factors = {"g": "G/(G-1)", "g-nk": "G/(G-1) times (N-1)/(N-k)", "none": "no small-sample factor"}
        if nested_parameters(fit) or spec.second_cluster:
            factors["g-nk-nested"] = f"{factors['g-nk']}, for the smallest G and without nested factors in k"
        texts = {key: f"clustered errors with {text}" for key, text in factors.items()}
        unclustered = Change("cluster", None, "covariance", "no clusters")
        meats = [[unclustered, *meat] for meat in meats[:3]]
        meats += other_values("cluster_correction", "covariance", fit.cluster_correction, texts)
        if fit.family.estimates_scale and "absorbs" in fit.convention.habits:
            meats = as_habits(meats, "g-nk-nested")
    elif fit.family.estimates_scale and fit.sandwich:
        meats += family_options.panel_clusters(bench)
    elif fit.is_binomial and not (fit.sandwich or now.spec.sampling_weights) and not now.estimate.separation:
        meats += (
            [Change("errors", kind, errors.cause, errors.text, bench.habit(kind))]
            for kind, errors in ERRORS.items()
            if errors.method == now.spec.method
        )
    # Programs take either, so without one the default is only a guess.
    if "several-fitters" in fit.convention.habits or not (spec.software or spec.information):
        breads = as_habits(breads, *kinds)
    return combined(breads, meats)


def _stops(bench: Bench, account: Account) -> Options:
    profile, declared = settings(account.variant).get("profile"), bench.spec.software
    for stop in stops(bench.converged(account.variant)):
        if profile is None or profile in SOFTWARE[stop.program].habits:
            ends = len(stop.iteration.slack) * len(stop.iteration.lags)  # open beside the stated rule's
            rivals = ends * abs(stop.slack) if stop.program == declared else 3 + 20 * abs(stop.slack)
            yield [Change("stop", stop, "stopping-rule", rivals=rivals)]


def _is_tested(statistic: Statistic) -> bool:
    return statistic.role in ("chi2", "p", "stars", "ci_low", "ci_high")


def _is_effect(statistic: Statistic) -> bool:
    return statistic.family in ("ame", "mem")


INTEGRATIONS = Axis(("quadrature", "glmer"), family_options.integrations)
AXES = (
    Axis(("avoided",), cleanings, adds=True),
    Axis(("stored_floats",), _stored_floats),
    Axis(("narrowed",), _narrow_floats),
    Axis(("event", "formula"), _events, moves_estimates=True),
    Axis(
        ("sign", "descending", "base", "cuts", "turned", "plus_five"),
        family_options.parametrisations,
        moves_estimates=True,
    ),
    INTEGRATIONS,
    Axis(("link",), _links, moves_estimates=True),
    Axis(("recoded",), mistakes.labelled_numbers, adds=True),
    Axis(("singletons",), family_options.singletons),
    Axis(("absorbed", "within"), family_options.absorptions),
    Axis(("references", "coding", "trends"), _contrasts, moves_estimates=True),
    Axis(("recoded",), _other_aliases, adds=True),
    Axis(("complete", "filled"), _gaps, lambda s: s.role == "estimate" or s.name == "n"),
    Axis(("version",), _versions, moves_estimates=True),
    Axis(("roles",), mistakes.other_statistics),
    Axis(("rows",), mistakes.moved_rows),
    Axis(("recoded",), mistakes.recodings, adds=True),
    Axis(("method", "population_rate"), _methods, moves_estimates=True),
    Axis(
        ("odds_errors", "odds_faults"),
        statistic_options.odds_errors,
        lambda s: s.family == "odds_ratio" and s.rests_on_errors,
    ),
    Axis(("weights", "precisions"), _weights),
    Axis(("omitted",), mistakes.omissions, lambda s: s.role == "estimate"),
    Axis(
        ("effect_tests",),
        statistic_options.effect_tests,
        lambda s: _is_effect(s) and s.role not in ("estimate", "se"),
    ),
    Axis(
        ("effects", "effects_of", "effects_at", "effects_over", "effects_for", "effects_slope"),
        statistic_options.effects,
        _is_effect,
    ),
    Axis(
        ("information", "covariance", "cluster", "cluster_correction", "errors"),
        _covariances,
        attrgetter("rests_on_errors"),
    ),
    Axis(
        ("heterogeneity", "dose_heterogeneity"), family_options.heterogeneity, attrgetter("rests_on_errors")
    ),
    Axis(("df", "tests", "joint_tests"), statistic_options.tests, _is_tested, needs_estimates=True),
    Axis(tuple(DEFINITIONS), definitions, lambda s: not s.family, adds=True),
    Axis(
        ("cutoff",),
        statistic_options.cutoffs,
        lambda s: s.name in Classification._fields,
        needs_estimates=True,
    ),
    Axis(("software",), statistic_options.programs, lambda s: not s.family),
    Axis(
        ("level", "interval", "profile", "dose_limits", "heterogeneity", "dose_heterogeneity"),
        statistic_options.intervals,
        lambda s: s.role.startswith("ci") or dose_key(s) is not None,
    ),
    Axis(
        ("rounded",), statistic_options.roundings, lambda s: s.role not in ("", "stars"), needs_estimates=True
    ),
    Axis(("stars", "tails", "unstarred"), statistic_options.stars, lambda s: s.role in ("stars", "p")),
    Axis(("stop", "optimiser"), _stops, needs_estimates=True),
)
