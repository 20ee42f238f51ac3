"""The whole search for one printed model: rough and fine steps in turn, within a budget."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from reprobit.auditing.chance import MARGIN
from reprobit.auditing.recovery.controls import ControlSearch
from reprobit.auditing.recovery.guess import Case, Guess, with_products
from reprobit.auditing.recovery.neighbours import Neighbourhood, other_links, other_order, other_rows
from reprobit.auditing.recovery.other_forms import other_scales, other_spellings, other_units
from reprobit.auditing.recovery.predictors import columns_in
from reprobit.auditing.recovery.refit import Refit
from reprobit.auditing.recovery.refitting import refit
from reprobit.auditing.recovery.rough_search import RoughSearch
from reprobit.auditing.recovery.setting import Setting

_FEW_ROWS = 4
"""So few rows fit many wrong columns, so controls are looked for before other columns are."""
_CLEARLY = 3.0
"""A fall in cost that makes a neighbour worth searching from at once."""


@dataclass
class Trail:
    """A line of guesses, each better than the last, that the fine search follows."""

    setting: Setting
    """Where it began."""
    guess: Guess
    cost: float
    visits: int = 0
    """To the present guess. Later visits try less usual things."""
    steps: int = 0
    """Along the whole trail."""
    faith: float = 0.0
    """What each digit of improbability costs on this trail beyond the usual."""

    def rank(self, fit: Refit) -> float:
        """The fit's cost on this trail."""
        return fit.cost + self.faith * fit.digits

    @classmethod
    def at(cls, setting: Setting, fit: Refit) -> Trail:
        """A new trail. Without its controls the right model misses too, so the words count for more."""
        hope = 4 + 4 * fit.digits - 2 * fit.guess.subgroup.digits + 0.7 * fit.loose_misfit
        hope += 8 * (not fit.has_right_size)
        return cls(setting, fit.guess, min(fit.cost, hope) if fit.guess.fingerprint.is_abridged else fit.cost)


def _strangeness(fit: Refit) -> float:
    """The guess's digits, and about one more for each row that is far from its print."""
    return (
        fit.digits
        + float(np.minimum(fit.gaps[1:] / 2, 1.2).sum())
        + fit.foot_cost / 10 * bool(fit.guess.fingerprint.hidden)
    )


def _may_lack_controls(fit: Refit, visit: int) -> bool:
    """Whether it is time to look for controls, and the table has the digits to prove any."""
    printed = fit.guess.fingerprint
    if printed.evidence <= len(printed.marks) + MARGIN + 1 or not (fit.has_right_size or visit):
        return False
    if printed.is_abridged:
        return bool(visit or printed.hidden or len(printed.marks) <= _FEW_ROWS or fit.is_promising)
    # A table without an intercept may well show only some of its rows.
    return not printed.marks[0].label and fit.is_promising and bool(visit or printed.loglik)


class FineSearch:
    def __init__(self, case: Case) -> None:
        self.case, self.rough = case, RoughSearch(case)
        self.tried: set[Guess] = set()
        self.offered: set[Guess] = set()
        """The guesses that were put to the proof although some estimate misses."""
        self.controlled: set[Guess] = set()
        """The guesses from which other controls were looked for."""
        self.trails: list[Trail] = []
        self.least_cost = self.least_digits = math.inf
        self.likeliest: Refit | None = None
        """The best fit if estimates may be off by a standard error, as on slightly different data."""
        self.refined = 0.0

    def _fitted(self, guesses: Iterable[Guess]) -> Iterator[Refit]:
        """The fits of those guesses that are new and can be fitted."""
        for guess in (self.case.tidied(each) for one in guesses for each in (with_products(one), one)):
            if guess not in self.tried:
                self.tried.add(guess)
                if (fit := refit(self.case, guess)) and math.isfinite(fit.cost):
                    self.least_cost = min(self.least_cost, fit.cost)
                    self.least_digits = min(self.least_digits, fit.digits)
                    if self.likeliest is None or fit.rough_cost < self.likeliest.rough_cost:
                        self.likeliest = fit
                    yield fit
                    yield from self._fitted(other_order(fit))

    def _is_worth_a_proof(self, fit: Refit) -> bool:
        """Whether the fit rounds to the table but for a slip, and no fit so far was much more credible."""
        if (fit.is_exact or fit.has_one_slip) and fit.has_right_size and fit.digits < self.least_digits + 1:
            self.offered.add(fit.guess)
            return True
        return fit.is_exact and fit.cost < self.least_cost + 3 * _CLEARLY

    def _moves(self, fit: Refit, setting: Setting, visit: int) -> Iterator[Iterable[Guess]]:
        """The kinds of neighbour, the cheapest and likeliest first."""
        case, announced = self.case, fit.guess.fingerprint.is_abridged
        is_open, is_sized = "terms" not in case.leads.given, fit.has_right_size
        if announced and not is_sized:  # on the wrong rows, any controls are wrong
            yield other_rows(fit, visit)
        yield other_links(fit)
        yield case.led_guesses(fit.guess)
        yield other_spellings(fit)
        if is_open and (visit or fit.is_promising or case.mentioned):
            yield other_units(fit)
        if is_open and (
            case.leads.standardised or visit == 1 or any(p.base for m in fit.guess.members for p in m)
        ):
            yield other_scales(fit)
        if not (announced or is_sized) and (visit or fit.is_promising):
            yield other_rows(fit, visit)
        if is_open and fit.guess not in self.controlled and _may_lack_controls(fit, visit):
            self.controlled.add(fit.guess)
            yield ControlSearch(fit).guesses()
        # The less usual forms would only help a wrong model to look better.
        near = Neighbourhood(fit, setting, visit if fit.is_promising else visit % 2)
        if announced and is_open and visit % 2 == 0:
            yield near.other_dummies()
        yield near.other_columns()
        yield near.single_swaps()
        if is_sized and (fit.is_promising or case.n is None):
            yield other_rows(fit, visit)
        if is_open and not announced and visit % 3 == 1 and fit.is_promising:
            yield near.other_dummies()

    def _refine(self, trail: Trail) -> Iterator[Refit]:
        """One visit to the end of a trail, which the best neighbour extends."""
        best = fit = refit(self.case, trail.guess)
        assert fit is not None and best is not None
        trails = len(self.trails)
        with suppress(np.linalg.LinAlgError):
            for guesses in self._moves(fit, trail.setting, trail.visits):
                for neighbour in sorted(self._fitted(guesses), key=attrgetter("cost")):
                    if neighbour.has_right_size > fit.has_right_size and fit.guess.fingerprint.is_abridged:
                        self.trails.append(Trail.at(trail.setting, neighbour))
                    best = min(best, neighbour, key=trail.rank)
                    if self._is_worth_a_proof(neighbour):
                        yield neighbour
                if trail.rank(best) < trail.rank(fit) - _CLEARLY or len(self.trails) > trails:
                    break
        is_stuck = best is fit and (fit.has_right_size or trail.visits)
        if (
            is_stuck
            and fit.is_close
            and (fit.strays or (trail.visits and not fit.is_exact))
            and fit.guess not in self.offered
        ):
            self.offered.add(fit.guess)
            yield fit
        trail.visits = 0 if trail.rank(best) < trail.rank(fit) - _CLEARLY else trail.visits + 1
        trail.cost = best.cost if trail.visits > bool(trail.faith) else min(best.cost, trail.cost)
        trail.guess, trail.steps = best.guess, trail.steps + 1

    def setting_of(self, guess: Guess) -> Setting:
        """A setting whose sample can offer columns to the guess."""
        return min(self.trails, key=lambda trail: (trail.guess.outcome != guess.outcome, trail.cost)).setting

    def _starts(self) -> Iterator[tuple[Setting, Refit]]:
        """The rough search's guesses. Early ones are also fitted with the likeliest unprinted terms."""
        for setting, guess in self.rough.starts(3):
            fits = list(self._fitted([guess]))
            if fits and self.rough.rounds < 3:
                is_likely = fits[-1].has_right_size and fits[-1].digits < self.least_digits + 0.3
                fits += self._fitted(self.case.led_guesses(guess)[: None if is_likely else 1])
            yield from ((setting, fit) for fit in fits)
        for setting, guess in self.rough.ventures() if self.case.is_unlabelled else ():
            for start in (guess, *self._with_best_columns(guess)[: setting.ventures == 1]):
                yield from ((setting, fit) for fit in self._slide(setting, start))

    def _with_best_columns(self, guess: Guess) -> list[Guess]:
        """The guess with the columns of the best trail, whose outcome may be the only thing wrong with it."""
        best = min(self.trails, key=attrgetter("cost")).guess if self.trails else guess
        if best.fingerprint is not guess.fingerprint or best.outcome == guess.outcome:
            return []
        former, column = (best.outcome.piece,), guess.outcome.piece.column
        members = tuple(former if column in columns_in(member) else member for member in best.members)
        return [replace(guess, members=members)]

    def _slide(self, setting: Setting, guess: Guess) -> list[Refit]:
        """The fit, if any, that quick steps lead to, each under the weights of the last."""
        found: list[Refit] = []
        with suppress(np.linalg.LinAlgError):
            while (fit := min(self._fitted([guess]), key=attrgetter("cost"), default=None)) and (
                not found or fit.cost < found[0].cost
            ):
                found, guess = [fit], Neighbourhood(fit, setting).downhill()
        return found

    def candidates(self) -> Iterator[Refit | None]:
        """Fits that are worth a proof. None comes between steps, so that the caller can stop."""
        effort, patience = self.case.effort, 1.2 * len(self.case.readings[0].marks)
        reading, least_strange = self.case.readings[0], math.inf
        share = 0.8 if reading.is_abridged and len(reading.marks) <= _FEW_ROWS else 0.5
        while self.rough.advance():
            starts = list(self._starts())
            self.trails += [Trail.at(setting, fit) for setting, fit in starts]
            # What the words say is followed first, however far a unit or a centre takes it.
            if starts and self.case.mentioned:
                setting, fit = min(starts, key=lambda start: _strangeness(start[1]))
                if _strangeness(fit) < least_strange - 0.3:
                    least_strange = _strangeness(fit)
                    self.trails.append(Trail(setting, fit.guess, 0.0, faith=6.0))
            yield from sorted(
                (fit for _, fit in starts if self._is_worth_a_proof(fit)), key=attrgetter("cost")
            )
            yield None
            while self.trails and self.refined < share * effort.spent:
                before = effort.spent
                yield from self._refine(
                    min(self.trails, key=lambda t: t.cost + patience * math.log1p(t.steps + t.visits))
                )
                self.refined += effort.spent - before
                yield None
