"""One sample, outcome and link, under which least squares matches the printed rows to columns."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import product

import numpy as np
from scipy.optimize import linear_sum_assignment

from reprobit.auditing.recovery.fingerprint import Fingerprint, Misfit, Tolerance
from reprobit.auditing.recovery.guess import Case, Guess, with_unprinted
from reprobit.auditing.recovery.matching import BARRED, PER_DIGIT, Match, Matcher
from reprobit.auditing.recovery.offers import room, usual_products
from reprobit.auditing.recovery.pool import Pool
from reprobit.auditing.recovery.predictors import Regressand, Regressor, TermBlock, columns_in
from reprobit.auditing.recovery.samples import RowSet
from reprobit.families.links import LINKS

_LATENT_VARIANCE = {"logit": 2.9, "probit": 1.0}
_PLAIN_SAMPLE = 3
"""The digits up to which a sample is worth a second, larger Gram matrix."""
_EFFECTS_A_VISIT = 4
_LEVEL = 1.5
"""A difference in cost that least squares cannot be trusted on."""
_BOLD = 0.03
"""The share by which a row's scale may be off, for each unit of its chi-square."""
SETTLED = math.log(10)
"""The cost of one digit of improbability in a setting."""


def _bend(pool: Pool, logits: np.ndarray, events: float) -> np.ndarray:
    """For each coefficient and column, how a logit's estimate and variance differ from the linear model's.

    They are worked out for a two-by-two table with the column's shares and the coefficient's odds ratio.
    """
    share, gap, likeness = pool.two_points
    log_ratio = np.clip(logits[:, None] * gap, -6, 6)
    log_ratio[np.abs(log_ratio) < 1e-3] = 1e-3
    ratio = np.exp(log_ratio)
    # The odds at the lower value solve a quadratic equation, since the share of events is known.
    linear = share * ratio + 1 - share - events * (1 + ratio)
    odds = 2 * events / (linear + np.sqrt(linear**2 + 4 * ratio * events * (1 - events)))
    low, high = odds / (1 + odds), odds * ratio / (1 + odds * ratio)
    lower, upper = low * (1 - low), high * (1 - high)
    mean = lower + share * (upper - lower)
    return np.stack([log_ratio * mean / (high - low), mean**2 / (lower * upper)]) ** likeness


class SampleGram:
    """One sample, with the Gram matrix of every usual predictor and outcome on it."""

    def __init__(self, case: Case, rows: RowSet, predictors: list[Regressor]) -> None:
        self.case, self.rows = case, rows
        at = np.flatnonzero(rows.mask)
        weights = case.weights(rows.outcomes[0], rows.weighting)[at]
        if rows.weighting.key == "sampling_weights" or (case.n and not rows.is_exact):
            weights = weights * (case.n or len(at)) / weights.sum()
        least = 0.97 * min(case.n, len(at)) if case.n else len(at) / 3
        # A label may name a column that has fewer values than N, which is then misprinted.
        for names in (case.catalogue.mentioned(mark.words) for mark in case.readings[0].marks[1:]):
            if max(names.values(), default=0) > 0.6:
                least = min(least, max(case.catalogue.columns[name].present[at].sum() for name in names))
        known = set(predictors)
        further = [p for p in dict.fromkeys((outcome.piece,) for outcome in rows.outcomes) if p not in known]
        offered = [*predictors, *further[: room(case)]]
        self.pool = Pool(case.catalogue, offered, at, weights, case.effort, least)
        self.prior = self.pool.prior(case.readings[0], case.leads)
        self.groups = self.pool.groups(case.mentioned)
        self.beside = cache(lambda block: self.pool.beside([block])[0])

    @cached_property
    def with_products(self) -> SampleGram:
        """The same sample, where the products of two quantities are on offer too."""
        return SampleGram(self.case, self.rows, [*self.pool.predictors, *usual_products(self.case)])

    def settings(self) -> Iterator[Setting]:
        """Every outcome that these rows allow, with each link and each reading of the numbers."""
        links = {"probit" if link != "logit" else link for link in self.case.links}
        for outcome, fingerprint in product(self.rows.outcomes, self.case.readings):
            if outcome.family != fingerprint.model:
                continue
            if (outcome.piece,) in self.pool.places and len(self.pool.predictors) > len(fingerprint.marks):
                only = "probit" if self.case.leads.links[:1] == ("probit",) else "logit"
                single = fingerprint.is_effects or fingerprint.family == "odds_ratio"
                if outcome.family not in ("binomial", "ordered", "random_intercept"):
                    single, only = True, "logit"
                yield from (
                    Setting(self, outcome, fingerprint, link)
                    for link in ([only] if single else sorted(links))
                )


@dataclass(eq=False)
class Setting:
    """All of a model but its predictors."""

    sample: SampleGram
    outcome: Regressand
    fingerprint: Fingerprint
    link: str
    match: Match | None = None
    effects: TermBlock | None = None
    """The unprinted dummies beside which the match was made."""
    runners_up: list[Guess] = field(default_factory=list)
    """With other dummies, and about as good. Only a refit can tell them apart."""
    visits: int = 0
    ventures: int = 0
    offered: set[tuple[int, ...]] = field(default_factory=set)

    @property
    def members(self) -> tuple[int, ...]:
        return self.match.members if self.match else ()

    @property
    def share(self) -> float:
        mean = min(
            max(float(self.sample.pool.means[self.sample.pool.places[self.outcome.piece,]]), 1e-6), 1 - 1e-6
        )
        return 1 - mean if self.outcome.flipped else mean

    @property
    def handicap(self) -> float:
        """The cost that does not depend on the predictors."""
        case, rows, share = self.sample.case, self.sample.rows, self.share
        cost = case.outcome_digits(self.outcome) + rows.digits + case.reading_digits(self.fingerprint)
        cost = SETTLED * (cost + case.links.get(self.link, 0.0))
        if self.fingerprint.null_loglik and not self.outcome.trials:
            null = self.sample.pool.total * (share * math.log(share) + (1 - share) * math.log1p(-share))
            low, high = self.fingerprint.null_loglik
            slack = 1e-5 if rows.is_exact else 0.03
            cost += min(2 * math.log1p(max(low - null, null - high, 0) / (slack * -null)), 12)
        return cost

    def matcher(self, is_bold: bool = False) -> Matcher:
        """Least squares on the 0/1 outcome, rescaled so that it mimics the link."""
        pool, case, share = self.sample.pool, self.sample.case, self.share
        numbers = self.fingerprint.numbers
        family, place = self.outcome.family, pool.places[self.outcome.piece,]
        gram = self.sample.beside(self.effects) if self.effects else pool.gram
        moments = pool.centred[place] + (gram[place] - pool.gram[place])
        moments *= -1 if self.outcome.flipped else 1
        has_events = family in ("binomial", "conditional", "random_intercept")
        variance = share * (1 - share) if has_events else pool.centred[place, place] / pool.total
        if self.match is None:
            strength = float(np.sum((numbers.estimate / numbers.error)[1:] ** 2))
            explained = strength / (strength + pool.total)
        else:
            chosen = np.array(self.match.members)
            explained = moments[chosen] @ np.linalg.solve(gram[chosen[:, None], chosen], moments[chosen])
            explained /= variance * pool.total
        explained = min(max(explained, 0.0), 0.999 if family == "linear" else 0.7)
        left = variance * (1 - explained)
        slope, centre = 1.0, 0.0
        if family == "linear":
            centre = 1 - pool.means[place] if self.outcome.flipped else pool.means[place]
        elif not has_events:  # the outcome is a score, which the other predictors flatten
            slope = (1 if self.link == "logit" else 1 / 1.7) / (1 - explained)
        elif not self.fingerprint.is_effects:
            link = LINKS[self.link]
            typical = link.quantile(np.asarray(0.5 - math.sqrt(max(0.25 - left, 0.0))))
            slope = 1 / float(link.curve(np.atleast_1d(typical))[1][0])
            widening = math.sqrt(1 + slope**2 * variance * explained / _LATENT_VARIANCE[self.link])
            centre = float(link.quantile(np.asarray(share))) * widening
        within = self.fingerprint.grouping.widening(self.link) if self.fingerprint.grouping else 1.0
        slope, centre = slope * within, centre * within
        loose = (
            1 + 3 * explained * (family != "linear") + bool(self.outcome.strata) + self.sample.rows.looseness
        )
        is_grouped = case.leads.clustered or self.fingerprint.grouping
        tolerance = Tolerance(
            0.2 * loose,
            0.07 * loose,
            0.35 if is_grouped else 0.07 * loose,
            0.05,
            _BOLD if is_bold else 3 / pool.total,
        )
        if self.fingerprint.is_abridged or self.fingerprint.is_effects or family == "multinomial":
            numbers = numbers.without_intercept()
        prior = self.sample.prior.copy()
        prior[:, pool.sources[self.outcome.piece.column]] = BARRED
        if self.effects:
            prior[:, pool.absorbed(gram)] = BARRED
        case.effort.spend(70, 80 * prior.size)
        moments = slope * moments + centre * pool.gram[0]
        bend = _bend(pool, numbers.estimate / (slope * left), share) if has_events else None
        if bend is not None and self.fingerprint.is_effects:
            bend[0] = 1
        return Matcher(gram, moments, slope**2 * left, Misfit(numbers, tolerance), prior, case.effort, bend)

    def visit(self) -> None:
        """Improve the match."""
        matcher, random = self.matcher(), self.sample.case.random
        if self.match is None:
            self.match = matcher.descend(matcher.start())
        else:
            match = matcher.descend(matcher.arranged(np.array(self.match.members)))
            if self.visits == 1:
                match = min(match, matcher.descend(matcher.strongest()))
            elif self.visits % 3 == 0:
                match = min(
                    match,
                    matcher.improved(matcher.descend(matcher.start(random)), self.sample.groups, random),
                )
            self.match = matcher.improved(match, self.sample.groups, random)
            self._try_effects()
        self.visits += 1

    def _try_effects(self) -> None:
        """Match the rows anew beside the next few sets of dummies, since these move the estimates."""
        blocks = self.sample.case.likely_effects
        for turn in range(min(_EFFECTS_A_VISIT, len(blocks))):
            block = blocks[((self.visits - 1) * _EFFECTS_A_VISIT + turn) % len(blocks)]
            if block != self.effects and self.outcome.piece.column not in columns_in(*block.predictors):
                matcher = (other := replace(self, effects=block)).matcher()
                starts = (matcher.arranged(np.array(self.members)), matcher.start(self.sample.case.random))
                match = min(map(matcher.descend, starts))
                assert self.match is not None
                if match.cost < self.match.cost + _LEVEL:
                    self.runners_up.append(other.guess(match.members))
                if match < self.match:
                    self.match, self.effects = match, block

    def borrow(self, other: Setting) -> None:
        """Try another setting's columns. The errors point to the right ones under a wrong outcome too."""
        assert self.match is not None
        matcher, members = self.matcher(), np.array(other.members)
        own = self.sample.pool.sources[self.outcome.piece.column]
        match = matcher.filled(np.where(np.isin(members, own), -1, members))
        if match.cost < self.match.cost + 2 * len(members):
            self.match = min(self.match, matcher.descend(match))

    def venture(self) -> tuple[Setting, Guess]:
        """A match from a random start, in which strong rows need only be about as strong, and its setting."""
        self.ventures += 1
        setting, random = self, self.sample.case.random
        if self.ventures % 2 == 0 and self.sample.rows.digits <= _PLAIN_SAMPLE:
            setting = replace(self, sample=self.sample.with_products, effects=None, match=None)
        matcher = setting.matcher(is_bold=True)
        match = matcher.improved(matcher.descend(matcher.start(random)), setting.sample.groups, random)
        return setting, setting.guess(match.members)

    def shortlist(self, members: Sequence[Regressor], most: int, gaps: np.ndarray) -> list[Regressor]:
        """The predictors that suit the rows best. A row with a larger gap gets more of the places."""
        pool, matcher = self.sample.pool, self.matcher()
        if len(pool.predictors) <= most:
            return pool.predictors[1:]
        match = matcher.filled(np.array([pool.places.get(member, -1) for member in members]))
        ranks = np.argsort(np.argsort(matcher.swaps(match.members)[0][1:], axis=1), axis=1)
        turns = ((1 + ranks) / (np.minimum(gaps[1:, None], 1) + 0.02)).min(axis=0)
        return [pool.predictors[at] for at in np.argsort(turns)[:most].tolist() if at]

    def as_labelled(self, matcher: Matcher, start: Match) -> Match | None:
        """The match that the labels say, if they name enough rows. The numbers decide only among equals."""
        named = matcher.prior[1:].min(axis=1) < 0.75 * PER_DIGIT * self.sample.case.catalogue.choice
        if 3 * named.sum() < len(named) - len(self.fingerprint.products) or not named.any():
            return None
        ties = 0.01 * matcher.swaps(start.members)[0]
        members = np.where(np.r_[True, named], linear_sum_assignment(matcher.prior + ties)[1], -1)
        rest = matcher.filled(members).members if not named.all() else ()
        spare = (at for at in rest if at not in members)
        places = tuple(at if at >= 0 else next(spare) for at in members.tolist())
        cost = float(matcher.row_costs(places).sum())
        return Match(cost, places) if cost < BARRED else None

    def guess(self, places: Sequence[int] = ()) -> Guess:
        """The model with these columns, or else with those of the match."""
        rows, members = self.sample.rows, (self.sample.pool.predictors[at] for at in places or self.members)
        link = self.link if self.link in self.sample.case.links else next(iter(self.sample.case.links))
        leads = self.sample.case.leads
        method = leads.method if leads.method in ("firth", "relogit") and link == "logit" else "ml"
        method = method if self.outcome.family == "binomial" else "ml"
        guess = Guess(
            self.fingerprint, self.outcome, tuple(members), rows.subgroup, rows.weighting, (), link, method
        )
        guess = replace(guess, unlisted=(self.effects,)) if self.effects else guess
        return with_unprinted(guess, leads.stated) if "terms" in leads.given else guess
