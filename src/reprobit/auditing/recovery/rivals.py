"""Other models that reproduce a column as well as the one that was found."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from reprobit.auditing.recovery.controls import ControlSearch
from reprobit.auditing.recovery.guess import Guess
from reprobit.auditing.recovery.neighbours import Neighbourhood
from reprobit.auditing.recovery.other_forms import other_units
from reprobit.auditing.recovery.predictors import Regressor, columns_in
from reprobit.auditing.recovery.proving import Attempt, Prover
from reprobit.auditing.recovery.refit import Refit
from reprobit.auditing.recovery.refitting import refit
from reprobit.auditing.recovery.setting import Setting

_MOST_TRIED = 8
_MOST_RIVALS = 3
_STRANGER = 2.0
"""A model is not worth a word if it is less likely by so many digits more than another column costs."""


def _others(fit: Refit, setting: Setting) -> Iterator[Guess]:
    """Guesses that differ in one row, in the outcome or in the link, and might give the same numbers."""
    case, guess, catalogue = fit.case, fit.guess, fit.case.catalogue
    if "terms" not in case.leads.given and ((near := Neighbourhood(fit, setting, 0)).members >= 0).all():
        matcher = near.matcher(guess.unlisted)
        plain = replace(matcher, prior=np.where(matcher.prior < 100, 1e-3 * matcher.prior, matcher.prior))
        limit = plain.arranged(near.members).cost + 0.05
        for match in plain.swaps(near.members.tolist(), _MOST_TRIED)[1]:
            other = near.guess(match, guess.unlisted)
            if match.cost < limit and not all(map(partial(_same, fit), other.members, guess.members)):
                yield other
    if "outcome" not in case.leads.given and len(catalogue.columns) < 300:
        own = guess.outcome
        events = abs(own.flipped - catalogue.values((own.piece,))[fit.rows[:300]])
        for outcome in (
            outcome for outcome in catalogue.outcomes if outcome.piece.column != own.piece.column
        ):
            if np.array_equal(
                abs(outcome.flipped - catalogue.values((outcome.piece,))[fit.rows[:300]]), events
            ):
                yield replace(guess, outcome=outcome)
    if "terms" not in case.leads.given and guess.unlisted:
        yield from (other for other in ControlSearch(fit).guesses() if {*other.unlisted} != {*guess.unlisted})
    if "terms" not in case.leads.given and any(p.form == "unit" for member in guess.members for p in member):
        yield from (other for other in other_units(fit) if other.members != guess.members)
    if guess.fingerprint.is_effects:
        yield from (
            replace(guess, link=link) for link in sorted({"logit", "probit"} & {*case.links} - {guess.link})
        )


def _same(fit: Refit, one: Regressor, other: Regressor) -> bool:
    """Whether they are only two spellings of one form of a column."""
    values = (fit.case.catalogue.values(predictor)[fit.rows] for predictor in (one, other))
    return one == other or (bool(columns_in(one) & columns_in(other)) and np.allclose(*values))


def _does_as_well(fit: Refit, found: Refit) -> bool:
    """A term that adds nothing to the others makes no other model."""
    is_padded = len(fit.design) > len(found.design) and fit.rank == found.rank
    same_rows = len(fit.rows) == len(found.rows) and not is_padded
    return same_rows and fit.strays <= found.strays and fit.foot_cost <= found.foot_cost + 0.5


def rivals_of(found: Attempt, prover: Prover, setting: Setting) -> list[Attempt]:
    """A few other models that leave no more cells unaccounted for."""
    case = found.fit.case
    most = case.digits(found.fit.guess) + case.catalogue.choice + _STRANGER
    fits = (refit(case, guess) for guess in _others(found.fit, setting) if case.digits(guess) < most)
    exact = (fit for fit in fits if fit and _does_as_well(fit, found.fit))
    attempts = [prover.in_place_of(found, fit, {}) for fit in islice(exact, _MOST_RIVALS)]
    if "cluster" in found.keys:
        others = (
            keys
            for keys in prover.error_options(found.fit)
            if keys.get("cluster") not in (None, found.keys["cluster"])
        )
        attempts += [prover.in_place_of(found, found.fit, keys) for keys in others]
    return [a for a in attempts if a and len(a.wrong) <= len(found.wrong) and a.keys != found.keys]
