"""The rough search: over samples, outcomes and links, with every row given the same weight."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator
from itertools import count

from reprobit.auditing.recovery.guess import Case, Guess
from reprobit.auditing.recovery.matching import BARRED, Match
from reprobit.auditing.recovery.offers import named_predictors, usual_predictors
from reprobit.auditing.recovery.pool import gram_cost
from reprobit.auditing.recovery.predictors import Regressor
from reprobit.auditing.recovery.samples import RowSet, likely_rows
from reprobit.auditing.recovery.setting import SETTLED, SampleGram, Setting

_SCREENED = 60
_WORST_ROW = 9
_SOBER_ROUNDS = 8
_COSTLY = 3e7


class RoughSearch:
    """Shares the work among the settings, so that promising ones get most of it and none is starved."""

    def __init__(self, case: Case) -> None:
        self.case, self.samples = case, likely_rows(case)
        self.named = named_predictors(case)
        self.predictors = [*self.named, *usual_predictors(case)]
        self.unscreened: list[tuple[float, int, Setting]] = []
        self.labelled: list[tuple[float, int, Setting, Match]] = []
        """The models that the labels say, until they are handed out."""
        self.waiting: list[tuple[float, int, Setting]] = []
        self.active: dict[Setting, float] = {}
        """Each setting that has a match, with its handicap."""
        self.order, self.surveyed, self.rounds = count(), 0.0, 0
        self.price = gram_cost(case.catalogue.rows, len(self.predictors))
        self.upcoming, self.head_start = next(self.samples, None), 0.0
        if self.upcoming and self.price > _COSTLY and len(self.named) >= len(case.readings[0].marks) - 1:
            # In large data the columns that the labels speak of are tried before all the others are read.
            self._open(self.upcoming._replace(outcomes=self.upcoming.outcomes[:40]), self.named)
            self.head_start = case.effort.spent + 0.3 * self.price + 3e7

    def _open(self, rows: RowSet, predictors: list[Regressor]) -> None:
        for setting in SampleGram(self.case, rows, predictors).settings():
            heapq.heappush(self.unscreened, (setting.handicap, next(self.order), setting))

    def _open_due(self) -> None:
        """Open the samples that are likelier than the next setting, as soon as the search can afford them."""
        effort = self.case.effort
        while effort.spent >= self.head_start or not (self.unscreened or self.waiting or self.active):
            if (rows := self.upcoming or next(self.samples, None)) is None:
                return
            self.upcoming = rows
            if self.unscreened and SETTLED * rows.least_digits(self.case) >= self.unscreened[0][0]:
                return
            self._open(rows, self.predictors)
            self.upcoming, self.head_start = None, effort.spent + 2 * self.price + 3e7

    def _survey(self) -> None:
        """Screen the next settings in the order of their handicaps."""
        # Screening costs the same on any number of rows, so it pays to do more of it before a dear refit.
        for _ in range(
            _SCREENED if self.rounds else min(12 + self.case.catalogue.rows // 400, 2 * _SCREENED)
        ):
            self._open_due()
            if not self.unscreened:
                return
            before = self.case.effort.spent
            handicap, place, setting = heapq.heappop(self.unscreened)
            start = (matcher := setting.matcher()).start()
            # A start with collinear columns is far off, however right the setting.
            cost = min(start.cost, _WORST_ROW * len(start.members))
            heapq.heappush(self.waiting, (handicap + 0.2 * cost, place, setting))
            if self.case.mentioned and (said := setting.as_labelled(matcher, start)):
                heapq.heappush(self.labelled, (handicap + 0.4 * said.cost, place, setting, said))
            self.surveyed += self.case.effort.spent - before

    def _cost(self, setting: Setting) -> float:
        assert setting.match is not None
        return setting.match.cost + self.active[setting]

    def advance(self) -> bool:
        """Do one round of work, of which the first is short. False if there is nothing to work on."""
        if self.surveyed <= 0.2 * self.case.effort.spent or not self.waiting:
            self._survey()
        for _ in range(min(len(self.waiting), 16 if self.rounds else 3)):
            setting = heapq.heappop(self.waiting)[-1]
            setting.visit()
            self.active[setting] = setting.handicap
        patience = 0.8 * len(self.case.readings[0].marks)
        best = heapq.nsmallest(5, self.active, lambda s: self._cost(s) + patience * math.log(s.visits))
        for setting in best[: 5 if self.rounds else 1]:
            setting.visit()
        self.rounds += 1
        if self.active and self.rounds >= _SOBER_ROUNDS and self.rounds.bit_count() == 1:
            leader = min(self.active, key=self._cost)
            for setting in self.active:
                if setting.sample is leader.sample and setting.fingerprint is leader.fingerprint:
                    setting.borrow(leader)
        return bool(self.active)

    def ventures(self) -> Iterator[tuple[Setting, Guess]]:
        """Bolder guesses, for when least squares has found nothing. Strong effects may have misled it."""
        patience = 0.8 * len(self.case.readings[0].marks)
        due = (s for s in self.active if s.match and s.match.cost < BARRED and self.rounds > _SOBER_ROUNDS)
        for setting in heapq.nsmallest(3, due, lambda s: self._cost(s) + patience * math.log1p(s.ventures)):
            yield setting.venture()

    def starts(self, most: int) -> Iterator[tuple[Setting, Guess]]:
        """The best guesses that have not been handed out yet: by the numbers, and by the labels."""
        fresh = (s for s in self.active if s.match and s.match.cost < BARRED and s.members not in s.offered)
        for setting in heapq.nsmallest(most, fresh, self._cost):
            setting.offered.add(setting.members)
            yield setting, setting.guess()
        for setting in heapq.nsmallest(most, self.active, self._cost):
            while setting.runners_up:
                yield setting, setting.runners_up.pop()
        if self.rounds == 2:  # strong effects mislead a rough fit, but they are easy to find
            for setting in heapq.nsmallest(2, self.active, self.active.__getitem__):
                yield setting, setting.guess(setting.matcher().strongest().members)
        for _ in range(min(most, len(self.labelled))):
            *_, setting, said = heapq.heappop(self.labelled)
            yield setting, setting.guess(said.members)
