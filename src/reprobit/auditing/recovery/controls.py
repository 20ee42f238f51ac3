"""The search for controls that a table does not print, guided by its few rows and its likelihood."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from reprobit.auditing.recovery.forms import FEW_LEVELS
from reprobit.auditing.recovery.guess import Guess
from reprobit.auditing.recovery.predictors import Ingredient, TermBlock, columns_in
from reprobit.auditing.recovery.refit import Refit

Choice = frozenset[int]
"""Places in `ControlSearch.blocks`."""

_MOST_COLUMNS = 250
_TRIED = 10
_BEAM = 3
_STEPS = 4
_MOST_PLAIN = 5000
_MOST_EXCHANGES = 300


def _offered(fit: Refit) -> list[TermBlock]:
    """The likeliest controls that the guess lacks."""
    case, guess = fit.case, fit.guess
    taken, used = {*guess.predictors}, columns_in(*guess.predictors)
    blocks = [
        block
        for forms in case.catalogue.columns.values()
        if forms.name != guess.outcome.piece.column
        for block in forms.controls(forms.name in used or case.catalogue.is_narrow)
        if taken.isdisjoint(block.predictors) and len(block.predictors) < FEW_LEVELS
    ]
    blocks.sort(key=case.block_digits)
    return blocks[: np.searchsorted(np.cumsum([len(block.predictors) for block in blocks]), _MOST_COLUMNS)]


def _step(piece: Ingredient) -> tuple[str, int]:
    """The piece's column and power. Levels and logarithms count as the first power."""
    return piece.column, 1 if piece.form != "power" else 3 if piece.source.endswith("**3") else 2


class ControlSearch:
    """Ranks sets of controls by least squares under the weights of one fitted guess."""

    def __init__(self, fit: Refit) -> None:
        self.fit, case, guess = fit, fit.case, fit.guess
        offered = [*guess.unlisted, *_offered(fit)]
        predictors = [*guess.members, *(predictor for block in offered for predictor in block.predictors)]
        self.pool, self.moments = fit.pool(predictors, min(case.n or 0.7 * len(fit.rows), len(fit.rows)))
        places = self.pool.places
        self.blocks = [block for block in offered if not places.keys().isdisjoint(block.predictors)]
        self.columns = [[places[p] for p in block.predictors if p in places] for block in self.blocks]
        self.members = [places.get(member, 0) for member in guess.members]
        self.digits = [case.block_digits(block) for block in self.blocks]
        self.steps = [_step(block.predictors[0][0]) for block in self.blocks]
        self.printed = [*{_step(member[0]) for member in guess.members if len(member) == 1}]
        self.start = frozenset(at for at, block in enumerate(self.blocks) if block in guess.unlisted)
        self.baseline = fit.loglik - self._solved(np.array([self._design(self.start)]))[2][0]
        self.costs: dict[Choice, float] = {}

    def _design(self, choice: Choice) -> list[int]:
        return [*self.members, *(column for at in choice for column in self.columns[at])]

    def _solved(self, designs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each row of columns: the printed rows' estimates and variances, and the gain in likelihood."""
        self.fit.case.effort.spend(25 + 5 * len(designs), designs.size * designs.shape[1] * 30)
        inverses = np.linalg.inv(self.pool.gram[designs[:, :, None], designs[:, None]])
        estimates = np.einsum("gij,gj->ig", inverses, self.moments[designs])
        gains = np.einsum("ig,gi->g", estimates, self.moments[designs]) / 2
        return estimates[: len(self.members)], np.einsum("gii->ig", inverses)[: len(self.members)], gains

    def _ranked(self, choices: Iterable[Choice], most: int) -> list[Choice]:
        """The best of those choices that are new."""
        by_size: dict[int, dict[Choice, list[int]]] = defaultdict(dict)
        for choice in (choice for choice in choices if choice not in self.costs):
            design = self._design(choice)
            by_size[len(design)][choice] = design
        scales, misfit = (
            self.fit.scales[:, None],
            self.fit.misfit(0.015, 0.05, numbers=self.fit.guess.fingerprint.numbers),
        )
        usual = 0.8 * np.quantile([*self.digits, 9], 0.25)  # long lists are hardly rarer than short ones
        hidden = self.fit.guess.fingerprint.hidden
        for size, designs in by_size.items():
            estimates, variances, gains = self._solved(np.array(list(designs.values())))
            costs = misfit(estimates * scales, variances * scales**2, 1).sum(axis=0)
            logliks = self.baseline + gains
            costs += self.fit.whole_cost(logliks, size, 0.03 + 0.01 * np.abs(logliks - self.fit.loglik))
            costs += 4 * abs(size - len(self.members) - hidden) ** 0.5 * bool(hidden)
            for choice, cost in zip(designs, np.nan_to_num(costs, nan=np.inf).tolist(), strict=True):
                self.costs[choice] = cost + sum(self.digits[at] for at in choice) - len(choice) * usual
        return heapq.nsmallest(
            most, (c for designs in by_size.values() for c in designs), self.costs.__getitem__
        )

    def _is_natural(self, choice: Choice) -> bool:
        """Whether no column is there in two forms, and each power has the one below it."""
        steps = [self.steps[at] for at in choice] + self.printed
        taken = set(steps)
        return len(taken) == len(steps) and all(
            (name, power - 1) in taken for name, power in steps if power > 1
        )

    def _near(self, choice: Choice) -> Iterator[Choice]:
        """The choices with one control added, dropped or exchanged."""
        others = [at for at in range(len(self.blocks)) if at not in choice]
        yield from (choice ^ {at} for at in range(len(self.blocks)))
        yield from (choice ^ {old, new} for old in choice for new in others[: _MOST_EXCHANGES // len(choice)])

    def _plain(self) -> Iterator[Choice]:
        """The sets of columns in their usual form, those that differ least from the guess's first."""
        firsts = {
            step: at
            for at, step in sorted(enumerate(self.steps), key=lambda pair: (-self.digits[pair[0]], -pair[0]))
        }
        usual = sorted(at for step, at in firsts.items() if step[1] == 1 and step not in self.printed)
        start = frozenset(firsts[self.steps[at]] for at in self.start).intersection(usual)
        for count in range(len(usual) + 1):
            yield from map(start.symmetric_difference, combinations(usual, count))

    def guesses(self) -> Iterator[Guess]:
        """The best of many plain sets, and of a beam search from those and from the guess's own."""
        beam = [self.start, *self._ranked(islice(self._plain(), _MOST_PLAIN), _BEAM)]
        for _ in range(_STEPS):
            near = {other for choice in beam for other in self._near(choice)} - self.costs.keys()
            beam = self._ranked(filter(self._is_natural, near), _BEAM)
        for choice in heapq.nsmallest(_TRIED, self.costs, self.costs.__getitem__):
            blocks = sorted(
                (self.blocks[at] for at in choice), key=lambda block: block.predictors[0][0].column
            )
            yield replace(self.fit.guess, unlisted=tuple(blocks))
