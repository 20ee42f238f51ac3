"""A model under other conventions than the declared ones, and the value that each gives every cell."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from reprobit.auditing.by_hand import from_rounded
from reprobit.auditing.cell_values import Value, estimates_within, value_for
from reprobit.auditing.changes import DECLARED, Change, Variant, only, settings, without
from reprobit.auditing.departures import ERRORS, Recoding, narrowed, outcome_factor, recoded, with_root
from reprobit.auditing.doses import DoseScales
from reprobit.auditing.fit_view import FitView, Quantity
from reprobit.auditing.gaps import complete_in, filled_with
from reprobit.auditing.glmer_replay import as_in_glmer
from reprobit.auditing.meanings import Meanings
from reprobit.auditing.profiles import spline_limits
from reprobit.auditing.replay import IterationPath, Stop, describe_stop, follow, stopped
from reprobit.auditing.row_rules import RowRules
from reprobit.auditing.within_estimators import singleton_rows, without_rows
from reprobit.blocks.parts import Parts
from reprobit.columns.frame import Frame, avoiding
from reprobit.columns.thresholds import stored_floats
from reprobit.design.coding import term_name
from reprobit.errors import InputError
from reprobit.families.conditional import varying_sets
from reprobit.inference.coefficients import interval_kind, intervals
from reprobit.inference.fitted import Fitted
from reprobit.inference.restricted import lacks_likelihood
from reprobit.published.labels import Target, TermNames
from reprobit.published.printed_table import Cell
from reprobit.published.study_table import renamed
from reprobit.published.vocabulary import dose_key
from reprobit.study.model import FactorSpec, ModelSpec
from reprobit.study.schema import Study

Data = Mapping[str | None, Parts[Frame] | None]
"""The main data under None, and each version under its name. None for a version that was left out."""

_EDITS: dict[str, Callable[[Any, Frame], Frame]] = {
    "avoided": avoiding,
    "stored_floats": stored_floats,
    "narrowed": narrowed,
    "complete": complete_in,
    "filled": filled_with,
}
_SAMPLE_KEYS = (
    *_EDITS,
    *("version", "recoded", "weights", "precisions", "cluster", "varying-sets", "singletons", "omitted"),
    *("event", "formula", "base", "descending", "coding", "references", "trends"),
)
_ESTIMATE_KEYS = (*_SAMPLE_KEYS, "link", "method", "population_rate", "sign", "quadrature")
_OMITTED_KEYS = {"weights": ("weights", "sampling_weights"), "filter": ("filter",), "offset": ("offset",)}
_KEPT_CELLS = 20_000_000


class Bench:
    """One model of a study and its printed cells."""

    def __init__(
        self,
        study: Study,
        name: str,
        cells: Sequence[Cell],
        stars: Mapping[str, float],
        data: Data,
        has_legend: bool = False,
    ) -> None:
        self.has_legend, self.models = has_legend, study.models.values()
        self.spec, self.cells, self.stars, self.data = study.models[name], cells, stars, data
        main = data[None]
        assert main is not None
        self.main, self.declared = main, Fitted.on(self.spec, main)
        self.design = self.declared.sample.design
        derived = study.data_spec().derive
        labels = {cell.label for cell in cells}
        labels |= {renamed(study, label) for label in labels}
        self.labels = TermNames(self.design, derived, labels, self.declared.sample.codebook)
        self.scales = DoseScales()
        if doses := [(key, cell) for cell in cells if (key := dose_key(cell.statistic))]:
            central = {key: c.printed.number for key, c in doses if c.statistic.role == "estimate"}
            limits = {key: c.printed.number for key, c in doses if c.statistic.role != "se"}
            self.scales = DoseScales.of(self.design, self.spec.dose, derived, limits | central)
        self.statistics = {cell.statistic.name for cell in cells}
        self.work = 0.0
        """In fits of the model."""
        self._fits: dict[Variant, Fitted] = {DECLARED: self.declared}
        self._paths: dict[tuple, IterationPath] = {}
        self._limits: dict[tuple, np.ndarray] = {}
        self._ratios: dict[tuple, dict[Target, Quantity]] = {}
        self.stop_texts: dict[Variant, str] = {}
        meanings = Meanings(
            study, self.declared, self.labels, partial(self.view, DECLARED), self.scales.column
        )
        self.cells, self.targets = meanings.settle(cells)
        self.statistics = {cell.statistic.name for cell in self.cells}

    def habit(self, name: str) -> int | None:
        """The `rivals` of a change that is this habit of some programs."""
        return 0 if name in self.declared.convention.habits else None

    @property
    def printed_variables(self) -> set[str]:
        """The variables that some printed row is about."""
        return {name for target in self.targets if target for name, _ in target.atoms}

    @property
    def may_stop_short(self) -> bool:
        """Whether the table may come from a general optimiser."""
        fit = self.declared
        if fit.estimate.separation or fit.family.estimates_scale or not fit.spec.maximises:
            return False
        if fit.is_binomial and fit.spec.sampling_weights and fit.spec.software == "r":  # svyglm is replayed
            return False
        if fit.spec.family == "conditional" and fit.spec.software == "r":  # clogit takes Newton's steps
            return False
        unknown = not fit.spec.software and fit.spec.method == "ml"
        return unknown or not fit.is_binomial or "optimisers" in fit.convention.habits

    @property
    def size(self) -> int:
        """The cells of the design matrix."""
        return self.declared.sample.totals.rows * self.declared.width

    def factors(self, chosen: Mapping[str, Any]) -> dict[str, FactorSpec]:
        """Every factor in full, so that no program's defaults can move it."""
        given = {key.casefold(): factor for key, factor in self.spec.factors.items()}
        references = dict.fromkeys(chosen.get("singletons", ())) | dict(chosen.get("references", ()))
        factors = outcome_factor(self.declared, chosen.get("base"), "descending" in chosen)
        for variable in self.design.variables:
            if factor := self.design.factors.get(variable.name):
                own = given.get(variable.name.casefold()) or given.get((variable.column or "").casefold())
                factors[variable.name] = FactorSpec.model_construct(
                    reference=references.get(variable.name, factor.reference),
                    coding="polynomial"
                    if variable.name in chosen.get("trends", ())
                    else factor.coding
                    if self.declared.absorbs(factor)
                    else chosen.get("coding", factor.coding),
                    levels=own.levels if own else None,
                )
        return factors

    def model_keys(self, variant: Variant) -> dict[str, Any]:
        """The keys of a study file that the changes amount to."""
        chosen, spec = settings(variant), self.spec
        keys = {key: value for key, value in chosen.items() if key in ModelSpec.model_fields}
        if "weights" in chosen:
            keys |= {"weights": spec.sampling_weights, "sampling_weights": spec.weights}
        if "software" in chosen:  # the program's other defaults are changes of their own
            fit = self.declared
            held: dict[str, Any] = {"information": fit.information_kind}
            if "sign" in (fit.family.takes or ()):
                held["sign"] = fit.convention.sign
            if points := spec.quadrature or (spec.family == "random_intercept" and fit.convention.quadrature):
                held["quadrature"] = points
            if spec.cluster and spec.covariance != "hc1":
                held["cluster_correction"] = fit.convention.cluster_correction
            keys = held | keys
            if not keys.get("cluster", spec.cluster) and fit.sandwich not in (None, "cluster"):
                keys.setdefault("covariance", fit.sandwich)
        return keys

    def _estimated(self, variant: Variant) -> Fitted:
        variant = only(variant, _ESTIMATE_KEYS)
        if variant not in self._fits:
            self.work += 1
            chosen, keys = settings(variant), self.model_keys(variant)
            on_sample = only(variant, _SAMPLE_KEYS)
            if on_sample != variant and on_sample in self._fits:
                fit = self._fits[on_sample].refit(**{k: keys[k] for k in keys.keys() - _SAMPLE_KEYS})
            elif "recoded" in chosen:
                fit = self._recoded(variant)
            else:
                fit = self._on_other_rows(variant)
            if len(self._fits) > 1 and len(self._fits) * self.size > _KEPT_CELLS:
                self._fits.popitem()
            self._fits[variant] = fit
        return self._fits[variant]

    def _on_other_rows(self, variant: Variant) -> Fitted:
        chosen = settings(variant)
        omitted = chosen.get("omitted", "")
        keys = self.model_keys(variant) | dict.fromkeys(_OMITTED_KEYS.get(omitted, ()))
        spec, data = (
            self.spec.model_copy(update=keys | {"factors": self.factors(chosen)}),
            self.data[chosen.get("version")],
        )
        assert data is not None
        for change in sorted(variant, key=lambda change: (change.key, change.text)):
            if edit := self._edit_for(change, spec):
                data = data.map(edit)
        fit = Fitted.on(spec, data)
        if omitted and omitted not in _OMITTED_KEYS:
            fit = fit.with_terms([term for term in fit.sample.design.terms if term_name(term) != omitted])
        return Fitted.of(spec, varying_sets(fit.sample)) if "varying-sets" in chosen else fit

    def _edit_for(self, change: Change, spec: ModelSpec) -> Callable[[Frame], Frame] | None:
        """What the change does to the data, if anything."""
        if change.key == "singletons":
            return partial(without_rows, singleton_rows(self.declared.sample, change.value))
        if change.key == "precisions" and (weights := spec.weights or spec.sampling_weights):
            return partial(recoded, [Recoding(weights, change.value)])
        return partial(_EDITS[change.key], change.value) if change.key in _EDITS else None

    def _recoded(self, variant: Variant) -> Fitted:
        """The rows are chosen first, since the filter speaks of the data as they are."""
        plain = self._estimated(without(variant, "recoded"))
        recodings = [change.value for change in variant if change.key == "recoded"]
        numbers = {recoding.column for recoding in recodings if not recoding.swapped}
        factors = {name: factor for name, factor in plain.spec.factors.items() if name not in numbers}
        spec = plain.spec.model_copy(update={"filter": None, "factors": factors})
        fit = Fitted.on(spec, plain.sample.frames.map(partial(recoded, recodings)))
        return replace(fit, sample=replace(fit.sample, dropped=plain.sample.dropped))

    def converged(self, variant: Variant) -> Fitted:
        """The fit under the changes, at its maximum."""
        fit = self._estimated(variant)
        keys = {key: value for key, value in self.model_keys(variant).items() if key not in _SAMPLE_KEYS}
        if fit.estimate.separation and fit.refit(**keys).spec.convention.perfect_predictors == "drop":
            fit = fit.limiting or fit
        return fit.refit(**keys)

    def is_profiled(self, variant: Variant) -> bool:
        """Whether plain limits are profile ones. Programs print Wald's unless asked, also for Firth's fit."""
        wald = self.spec.software or "profile_ci_low" in self.statistics
        declared = self.spec.interval or ("wald" if wald else interval_kind(self.declared))
        return settings(variant).get("interval", declared) == "profile"

    def view(self, variant: Variant) -> FitView:
        """The fit under the changes, as the program has it."""
        chosen, fit = settings(variant), self.converged(variant)
        spec, converged = fit.spec, fit
        same_rows = only(variant, _ESTIMATE_KEYS), fit.sample.totals.rows
        stop: Stop | None = chosen.get("stop")
        parts = (stop and stop.iteration, ERRORS.get(chosen.get("errors", "")))
        if any(part and part.method != spec.method for part in parts):
            raise InputError("These steps or errors belong to another method.")
        if stop:
            if (*same_rows, stop.iteration) not in self._paths:
                self.work += 1
                self._paths[*same_rows, stop.iteration] = follow(fit, stop.iteration)
            path = self._paths[*same_rows, stop.iteration]
            fit, self.stop_texts[variant] = stopped(fit, path, stop), describe_stop(path, stop)
        if "glmer" in chosen:
            self.work += 1
            fit = as_in_glmer(fit, chosen["glmer"])
        if "errors" in chosen:
            fit = with_root(fit, ERRORS[chosen["errors"]].root(fit))
        ratios = self._ratios.setdefault((*same_rows, stop, chosen.get("glmer"), fit.is_heterogeneous), {})
        self.work += len(fit.names) * ("tests" in chosen and not ratios) + ("effects_of" in chosen)
        tests = [test for test in ("lr", "wald", "score") if f"{test}_chi2" in self.statistics]
        usual = spec.convention.sandwich_test if fit.sandwich else fit.family.model_test
        is_wald = fit.family.estimates_scale or (lacks_likelihood(fit) and not fit.sandwich)
        test = tests[0] if len(tests) == 1 else "wald" if is_wald else usual
        spline = "profile" in chosen

        def profile_limits() -> np.ndarray:
            key = *same_rows, spec.level, spline and stop, spline
            if key not in self._limits:
                self.work += 2 * len(fit.names)
                self._limits[key] = (
                    spline_limits(converged, fit) if spline else intervals(converged, kind="profile")
                )
            return self._limits[key]

        profiled = self.is_profiled(variant)
        return FitView(
            fit.refit(interval="wald"), profile_limits, profiled, test, self.scales, chosen, ratios
        )

    def reading(self, variant: Variant) -> tuple[Sequence[Cell], Sequence[Target | None]]:
        """The cells and what each is about, with rows and statistics in the places that the changes say."""
        chosen, cells = settings(variant), self.cells
        if roles := dict(chosen.get("roles", ())):
            cells = [
                c.read_as(role=roles[c.statistic.name]) if c.statistic.name in roles else c for c in cells
            ]
        rows = dict(chosen.get("rows", ()))
        return cells, [rows.get(target, target) for target in self.targets] if rows else self.targets

    def rules(self, variant: Variant) -> RowRules:
        """How the cells of a row follow from each other under the changes."""
        chosen = settings(variant)
        coded = chosen.get("coding") or next((f.coding for f in self.design.factors.values()), None)
        df, faults = chosen.get("df", self.declared.df), chosen.get("odds_faults", ())
        return RowRules(
            chosen.get("level", self.spec.level),
            dict(chosen.get("stars", self.stars)),
            wald_limits=not (self.is_profiled(variant) or "limits" in faults),
            plain_odds=coded != "effect",
            wald_tests="tests" not in (*chosen, *faults),
            log_errors="odds_errors" in chosen,
            df=None if df == math.inf else df,
            one_tailed="tails" in chosen,
            own_tests="effect_tests" not in chosen,
        )

    def values(self, variant: Variant) -> list[Value]:
        """What the fit gives for each cell. Raises InputError if the variant cannot be fitted."""
        self.work += 0.2
        with np.errstate(all="ignore"):
            view = self.view(variant)
            if variant and (view.profiled or any("profile" in name for name in self.statistics)):
                rough = self.values_of(replace(view, profiled=False, profile_limits=_not_worth_it), variant)
                if not estimates_within(self.reading(variant)[0], rough, 0.01):
                    view = replace(view, profile_limits=_not_worth_it)
            return self.values_of(view, variant)

    def values_of(self, view: FitView, variant: Variant) -> list[Value]:
        """What this view of a fit gives for each cell."""
        rules = self.rules(variant)
        cells, targets = self.reading(variant)
        values = [value_for(view, *pair, rules) for pair in zip(cells, targets, strict=True)]
        if "rounded" not in view.chosen:
            return values
        numbers = from_rounded(cells, [value.number for value in values], view.chosen["rounded"], rules)
        return [value._replace(number=number) for value, number in zip(values, numbers, strict=True)]


def _not_worth_it() -> np.ndarray:
    raise InputError("Profile limits are not computed for a fit whose estimates miss.")
