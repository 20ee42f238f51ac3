"""The fine search: from a fitted guess to guesses that differ from it in one respect."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product

import numpy as np
from scipy.optimize import linear_sum_assignment

from reprobit.auditing.recovery.guess import Guess, with_products
from reprobit.auditing.recovery.matching import BARRED, Match, Matcher
from reprobit.auditing.recovery.predictors import (
    Regressor,
    Subgroup,
    TermBlock,
    Weighting,
    columns_in,
    times,
)
from reprobit.auditing.recovery.refit import Refit
from reprobit.auditing.recovery.refitting import refit
from reprobit.auditing.recovery.setting import Setting
from reprobit.families.catalogue import FAMILIES

_TOLERANCE = 0.1
_SAME = 0.02
"""The gap, in standard errors, within which an estimate may be the printed one."""
_GRAM_OPERATIONS = 3e9
_MOST_REWEIGHTINGS = 400


def other_links(fit: Refit) -> Iterator[Guess]:
    """The guess under each other link and method, and without its filter or its weights."""
    case, guess, given = fit.case, fit.guess, fit.case.leads.given
    if guess.weighting.key and "weights" not in given:
        yield replace(guess, weighting=Weighting())
        if case.catalogue.columns[guess.weighting.column].is_whole:
            yield replace(guess, weighting=Weighting("weights", guess.weighting.column))
    if guess.subgroup.tests and "filter" not in given:
        yield replace(guess, subgroup=Subgroup())
    if guess.outcome.family != "binomial":
        # The rough search tells a base, an order or a stratification less well than a refit does.
        column, family = guess.outcome.piece.column, guess.outcome.family
        alike = [o for o in case.outcomes if (o.piece.column, o.family) == (column, family)]
        yield from (
            replace(guess, outcome=o) for o in sorted(alike, key=case.outcome_digits)[: 24 * fit.is_promising]
        )
        links = FAMILIES[family].links if family in ("ordered", "random_intercept") else ()
        yield from (replace(guess, link=link) for link in links if link in case.links)
        return
    near = np.median(fit.gaps[1:]) < 1.5
    for link, digits in case.links.items():
        if link != guess.link and (digits < 1.5 or near):
            yield replace(guess, link=link, method="ml")
    if "logit" in case.links and "method" not in given:
        methods = ("ml", "firth", "relogit")[
            : 1 + (near or len(fit.rows) < 500) + bool(fit.gaps[1:].max() < 0.5)
        ]
        yield from (replace(guess, link="logit", method=method) for method in methods)


def other_order(fit: Refit) -> Iterator[Guess]:
    """The same model with its rows and single controls exchanged, if more estimates are then as printed."""
    guess = fit.guess
    singles = [b.predictors[0] for b in guess.unlisted if len(b.predictors) == len(b.predictors[0]) == 1]
    terms, count = [*guess.members[1:], *singles], len(guess.members) - 1
    estimates = fit.coefficients[[guess.predictors.index(term) for term in terms]]
    gaps = np.fmin(fit.numbers.gaps(estimates[:, None] * fit.scales).T[1:], _SAME)
    if not gaps.trace() and fit.case.is_unlabelled:
        yield from _tied_rows(fit, gaps[:, :count] == 0)
    rows, places = linear_sum_assignment(gaps - 1e-9 * np.eye(*gaps.shape))
    freed = [terms[at] for at in range(count) if at not in places]
    is_better = gaps[rows, places].sum() < gaps.trace() and (freed or gaps[rows, places].max() < _SAME)
    if is_better and all(len(term) == 1 for term in freed):
        members = (guess.members[0], *(terms[at] for at in places))
        kept = [block for block in guess.unlisted if block.predictors[0] not in members]
        yield replace(guess, members=members, unlisted=(*kept, *(TermBlock.of(p) for (p,) in freed)))


def _tied_rows(fit: Refit, alike: np.ndarray) -> Iterator[Guess]:
    """The guess with two rows exchanged that only robust errors could tell apart."""
    apart = np.abs(np.log(fit.numbers.error[1:, None] / fit.numbers.error[1:]))
    ties = 1 + np.argwhere(np.triu(alike & alike.T & (apart > 0) & (apart < 0.15)))
    for first, second in ties.tolist() if len(ties) < 4 else ():
        members = list(fit.guess.members)
        members[first], members[second] = members[second], members[first]
        yield replace(fit.guess, members=tuple(members))


def other_rows(fit: Refit, visit: int) -> list[Guess]:
    """The subgroups and weights under which one scoring step comes nearest to the printed numbers."""
    case, guess, given = fit.case, fit.guess, fit.case.leads.given
    whole = refit(case, replace(guess, subgroup=Subgroup())) if "filter" not in given else fit
    if whole is None:
        return []
    options: list[tuple[Guess, np.ndarray]] = []
    if "filter" not in given:
        for subgroup in _subgroups(whole, visit, fit.is_promising)[
            : _MOST_REWEIGHTINGS if fit.is_promising else 40
        ]:
            options.append(
                (replace(guess, subgroup=subgroup), case.subgroups.mask(subgroup.tests)[whole.rows])
            )
    if "weights" not in given and not guess.weighting.key and fit.has_right_size:
        within = case.subgroups.mask(guess.subgroup.tests)[whole.rows]
        positive = [name for name, forms in case.catalogue.columns.items() if forms.is_amount]
        for name in sorted(positive, key=lambda name: name not in case.catalogue.weight_like)[:100]:
            weights = np.nan_to_num(case.catalogue.numbers(name)[whole.rows]) * within
            if np.count_nonzero(weights) == within.sum():
                weighted = replace(guess, weighting=Weighting("sampling_weights", name))
                options.append((weighted, weights / weights[within].mean()))
    count, misfit, costs = len(guess.members), whole.misfit(_TOLERANCE), []
    for option, factors in options:
        case.effort.spend(25, whole.design.size * (3 + len(whole.design) / 10) + case.catalogue.rows)
        weighted_design = whole.design * (whole.weights * factors)
        gram = weighted_design @ whole.design.T
        inverse = np.linalg.inv(gram + np.diag(1e-12 * gram.diagonal() + 1e-12))
        estimates = (inverse @ (weighted_design @ (whole.eta + whole.residuals)))[:count] * whole.scales
        digits = option.subgroup.digits + case.weighting_digits(option.weighting)
        cost = misfit(estimates, inverse.diagonal()[:count] * whole.scales**2).sum()
        # Among many columns, one always improves a wrong model a little as its weights.
        idle = option.weighting != guess.weighting and np.median(whole.numbers.gaps(estimates)) > 0.08
        costs.append(np.inf if idle and case.weighting_digits(option.weighting) > 1 else cost + digits)
    best = [options[at][0] for at in np.argsort(costs)[: 3 + 3 * visit] if costs[at] < np.inf]
    # Without its controls, or far from the whole, the right sample need not come nearest.
    return best + [
        option for option, _ in options[: 5 * (1 + visit) * (guess.fingerprint.is_abridged or case.n is None)]
    ]


def _subgroups(whole: Refit, visit: int, promising: bool) -> list[Subgroup]:
    case = whole.case
    found, words = [*case.leads.filters, Subgroup()], case.leads.sample_words
    if case.n is None:
        return found + case.subgroups.tests(words)[0]
    base, depth = case.usable(whole.guess), 1 + (visit > 0) + promising + case.catalogue.is_narrow * 2
    # Unprinted terms have gaps of their own.
    gaps = case.subgroups.complete_cases(case.n)[1:] if whole.guess.fingerprint.is_abridged else []
    gaps = [g for g in gaps if (base & ~case.subgroups.mask(g.tests)).any()][:3]
    for led in (*found, *gaps):
        more = case.subgroups.of_size(
            case.n, base & case.subgroups.mask(led.tests), words, min(depth, 3), case.effort
        )
        found += [
            Subgroup((*led.tests, *each.tests), led.digits + each.digits)
            for each in more
            if each.tests or led in gaps
        ]
    return sorted(found, key=lambda subgroup: subgroup.digits)


class Neighbourhood:
    """The columns near a fitted guess, with a Gram matrix under that fit's own weights."""

    def __init__(self, fit: Refit, setting: Setting, visit: int | None = None) -> None:
        """Without a `visit` it has only the setting's usual columns, which is quick."""
        self.fit, self.case = fit, fit.case
        case, guess = fit.case, fit.guess
        room = min(max(int((_GRAM_OPERATIONS / len(fit.rows)) ** 0.5), 200), 1000)
        offered = setting.shortlist(guess.members, room // 2 + room * (fit.strays < 4), fit.gaps)
        if visit is not None and "terms" not in case.leads.given:
            offered += self._further(room, visit)
        offered = [p for p in offered if guess.outcome.piece.column not in columns_in(p)]
        least = 0.97 * min(case.n or len(fit.rows) / 2, len(fit.rows))
        self.pool, self.moments = fit.pool([*guess.members, *offered], least)
        self.prior = self.pool.prior(guess.fingerprint, case.leads)
        self.members = np.array([self.pool.places.get(member, -1) for member in guess.members])
        for at in (at for at in guess.fingerprint.products if self.members[at] > 0):
            if with_products(guess).members[at] == guess.members[at]:
                self.prior[at, self.members[at]] = 0.0

    def _further(self, room: int, visit: int) -> list[Regressor]:
        """Other forms of the guess's own columns and their products, then what else there is room for."""
        case, members = self.case, self.fit.guess.members[1:]
        columns, random = case.catalogue.columns, case.random
        own = [columns[name] for name in sorted(columns_in(*members))]
        singles = sorted({(piece,) for member in members for piece in member})
        forms = [(piece,) for one in own for piece in (*one.usual(), *(one.unusual() if visit > 1 else ()))]
        forms += [(piece,) for one in own for pieces in one.contrasts(visit > 1) for piece in pieces]
        worst = members[int(self.fit.gaps[1:].argmax())]
        if visit and len(worst) == 1 and worst[0].column in columns:  # the authors may have cut it in two
            forms += [(piece,) for piece in columns[worst[0].column].cuts((">=", "<"), "cut")][: room // 6]
        for cut in (piece for (piece,) in singles if visit and piece.form == "cut" and " >" in piece.source):
            # The band below it may be a row too.
            lows = columns[cut.column].cuts((">=", ">"), "cut")
            below = cut.source.replace(" >= ", " < ").replace(" > ", " <= ")
            forms += [(replace(low, source=f"{low.source} and {below}"),) for low in lows][: room // 4]
        pairs = [
            times(a, b)
            for a, b in combinations({*singles, *((o.factors()[-1],) for o in own if o.factors())}, 2)
            if a[0].column != b[0].column
        ]
        offered = [*_drawn(forms, room // 3, random), *_drawn(sorted(pairs), room // 4, random)]
        if visit % 2:
            quantities = [(one.plain,) for one in columns.values() if one.is_quantity and not one.is_text]
            wider = [(piece,) for one in columns.values() for piece in one.units()[:4]]
            wider += [(one.indicator("0"),) for one in columns.values() if one.is_dummy]
            offered += _drawn(wider, room // 6, random)
            some = _drawn(quantities, 60, random)
            products = {
                times(a, b) for a, b in product({*singles, *some}, some) if a[0].column != b[0].column
            }
            offered += _drawn(sorted(products), room, random)
        return [*offered, *((piece,) for predictor in offered if len(predictor) > 1 for piece in predictor)]

    def matcher(self, unlisted: tuple[TermBlock, ...]) -> Matcher:
        """The matcher for models that also have these terms, which are partialled out."""
        fit, pool = self.fit, self.pool
        gram, moments, prior = pool.gram, self.moments, self.prior
        if unlisted:
            gram, slopes, extra = pool.beside(unlisted)
            moments = moments - slopes @ (extra @ (fit.weights * (fit.eta + fit.residuals)))
            prior = np.where(pool.absorbed(gram), BARRED, prior)
        scale = float(np.median(fit.scales[1:]))
        misfit = replace(fit, guess=replace(fit.guess, unlisted=unlisted)).misfit(_TOLERANCE)
        return Matcher(gram, scale * moments, scale**2, misfit, prior, self.case.effort)

    def guess(self, match: Match, unlisted: tuple[TermBlock, ...]) -> Guess:
        """The fitted guess with the match's columns and these unprinted terms."""
        members = tuple(self.pool.predictors[at] for at in match.members)
        return replace(self.fit.guess, members=members, unlisted=unlisted)

    def downhill(self) -> Guess:
        """The match that single swaps lead to."""
        matcher = replace(self.matcher(self.fit.guess.unlisted), misfit=self.fit.misfit(2 * _TOLERANCE))
        return self.guess(matcher.descend(matcher.filled(self.members)), self.fit.guess.unlisted)

    def other_columns(self) -> list[Guess]:
        """The best matches that a thorough local search finds, and the best single swaps."""
        unlisted, random = self.fit.guess.unlisted, self.case.random
        matcher = self.matcher(unlisted)
        groups = self.pool.groups(columns_in(*self.fit.guess.members).union(self.case.mentioned))
        found = [matcher.descend(matcher.filled(self.members))]
        for _ in range(3):
            found.append(matcher.improved(found[-1], groups, random))
        if self.case.mentioned:  # while one row is wrong, the others fit badly under their right names too
            faithful = replace(matcher, misfit=self.fit.misfit(0.4), prior=np.fmin(3 * matcher.prior, BARRED))
            found.append(faithful.descend(faithful.filled(self.members)))
        found += [matcher.arranged(np.array(match.members)) for match in matcher.swaps(found[-1].members)[1]]
        return [self.guess(match, unlisted) for match in sorted(set(found)) if match.cost < BARRED]

    def single_swaps(self) -> Iterator[Guess]:
        """For a row that fits badly, the likeliest other columns, going by their z as well.

        A linearised fit misjudges a large coefficient, and any in a small sample, so only a refit can tell.
        """
        guess, random = self.fit.guess, self.case.random
        if (self.members < 0).any():
            return
        matcher = self.matcher(guess.unlisted)
        wide = replace(matcher, misfit=self.fit.misfit(1.0, 0.7))
        badness = matcher.row_costs(self.members.tolist())[1:] + random.gumbel(size=len(self.members) - 1)
        badness += 5 * np.isinf(self.fit.numbers.slack[1:])  # a row without a number may be what is wrong
        own = wide.swaps(self.members.tolist())[0]
        own[:, self.members] = BARRED
        for row in (1 + np.argsort(-badness)[:2]).tolist():
            # The label's own column too, since the row may hold a misprint.
            named = np.argsort(matcher.prior[row])[
                : 2 * bool(self.case.catalogue.mentioned(guess.fingerprint.marks[row].words))
            ]
            for column in (
                *np.argsort(own[row])[: 5 if len(self.fit.rows) < 20_000 else 2].tolist(),
                *named.tolist(),
            ):
                if own[row, column] < BARRED or column in named:
                    members = (*guess.members[:row], self.pool.predictors[column], *guess.members[row + 1 :])
                    yield replace(guess, members=members)

    def other_dummies(self) -> list[Guess]:
        """The best matches with a set of unprinted dummies added, dropped or exchanged."""
        case, guess = self.case, self.fit.guess
        blocks = [
            block
            for block in case.dummy_sets
            if block not in guess.unlisted and guess.outcome.piece.column not in columns_in(*block.predictors)
        ]
        kept = [guess.unlisted, *(tuple(b for b in guess.unlisted if b != gone) for gone in guess.unlisted)]
        options = [*case.leads.unlisted, *kept[1:]]
        options += [
            (*rest, block) for block in blocks[:10] + _drawn(blocks[10:], 25, case.random) for rest in kept
        ]
        found = []
        for unlisted in options:
            size = sum(len(block.predictors) for block in unlisted)
            if size <= (guess.fingerprint.hidden + 2 if guess.fingerprint.hidden else len(self.fit.rows) / 8):
                matcher = self.matcher(unlisted)
                match = matcher.descend(matcher.filled(self.members))
                found.append((match.cost + sum(map(case.block_digits, unlisted)), match, unlisted))
        best = sorted(found, key=lambda entry: entry[0])[:4]
        return [self.guess(match, unlisted) for cost, match, unlisted in best if cost < BARRED]


def _drawn(items: list, most: int, random: np.random.Generator) -> list:
    """All the items, or a random choice of them if there are too many."""
    chosen = (
        np.sort(random.choice(len(items), most, replace=False)) if len(items) > most else range(len(items))
    )
    return [items[at] for at in chosen]
