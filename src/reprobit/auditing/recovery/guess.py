"""One candidate model, and what the search has at hand to make and rank candidates."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from reprobit.auditing.recovery.data_catalogue import Catalogue
from reprobit.auditing.recovery.fingerprint import Fingerprint, Grouping, Leads
from reprobit.auditing.recovery.matching import WorkMeter
from reprobit.auditing.recovery.other_families import family_outcomes
from reprobit.auditing.recovery.predictors import (
    Ingredient,
    Regressand,
    Regressor,
    Subgroup,
    TermBlock,
    Weighting,
    columns_in,
    times,
)
from reprobit.auditing.recovery.subgroups import Subgroups

_MOST_EFFECTS = 32
"""Sets of dummies that the rough search tries, and levels in each."""
LINK_DIGITS = {"logit": 0.2, "probit": 0.4, "cloglog": 1.7, "loglog": 2.5, "cauchit": 2.5}


@dataclass(frozen=True)
class Guess:
    fingerprint: Fingerprint
    outcome: Regressand
    members: tuple[Regressor, ...]
    """One for each of the fingerprint's rows."""
    subgroup: Subgroup
    weighting: Weighting
    unlisted: tuple[TermBlock, ...] = ()
    link: str = "logit"
    method: str = "ml"

    @property
    def grouping(self) -> Grouping | None:
        """The random intercept, if the guess has one."""
        return self.fingerprint.grouping if self.outcome.family == "random_intercept" else None

    @property
    def predictors(self) -> tuple[Regressor, ...]:
        return (*self.members, *(predictor for block in self.unlisted for predictor in block.predictors))


def with_products(guess: Guess) -> Guess:
    """The guess in which each row that is labelled as a product or a power of other rows is one."""
    members = list(guess.members)
    for at, places in guess.fingerprint.products.items():
        product = times(*(guess.members[place] for place in places))
        if len(product) == len(columns_in(product)):
            members[at] = product
        elif len({*product}) == 1 and (piece := product[0]).level is None:
            base = piece.source if piece.form in ("plain", "log") else f"({piece.source})"
            members[at] = (Ingredient(f"{base}**{len(product)}", piece.column, 1 + piece.digits, "power"),)
        else:
            members[at] = guess.members[places[0]]  # twice, which no fit accepts
    return replace(guess, members=tuple(members))


def with_unprinted(guess: Guess, blocks: Iterable[TermBlock]) -> Guess:
    """The guess with those of these terms that have no printed row as its unprinted ones."""
    printed = columns_in(*guess.members)
    fixed = {
        guess.outcome.piece.column,
        guess.outcome.strata,
        *(t.column for t in guess.subgroup.tests if t.level and " == " in t.source),
    }
    absent = [block for block in blocks if set(guess.members).isdisjoint(block.predictors)]
    # A factor's dummies already hold every function of it.
    factors = columns_in(*(b.predictors[1] for b in absent if b.predictors[1:] and b.predictors[1][0].level))
    absent = [b for b in absent if len(b.predictors) > 1 or factors.isdisjoint(columns_in(*b.predictors))]
    # The level that a factor does not print is its reference.
    kept = (b for b in absent if len(b.predictors) == 1 or not columns_in(*b.predictors) <= printed)
    return replace(guess, unlisted=tuple(b for b in kept if fixed.isdisjoint(columns_in(*b.predictors))))


@dataclass
class Case:
    """The search for one printed model."""

    catalogue: Catalogue
    subgroups: Subgroups
    readings: list[Fingerprint]
    """The likeliest first."""
    leads: Leads
    effort: WorkMeter = field(default_factory=WorkMeter)
    random: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    @property
    def n(self) -> int | None:
        return self.readings[0].n

    @property
    def least_rows(self) -> int:
        """The rows in which a column of the model must have a value. An N above all rows counts weights."""
        return self.n if self.n and self.n <= self.catalogue.rows else 0

    @cached_property
    def links(self) -> dict[str, float]:
        """The links that are open, each with its digits."""
        named = dict.fromkeys(self.leads.links, 0.0)
        others = {link: digits + bool(named) for link, digits in LINK_DIGITS.items()}
        return named if "link" in self.leads.given else others | named

    @cached_property
    def outcomes(self) -> list[Regressand]:
        """Those of every family that a reading leaves open."""
        words, found = self.leads.outcome_words, list[Regressand]()
        forms = (self.catalogue.spelt(words).get(name, ()) for name in self.catalogue.mentioned(words))
        spelt = [Regressand(piece, digits=2.0) for pieces in forms for piece in pieces if piece.form == "cut"]
        for reading in {reading.model: reading for reading in self.readings}.values():
            if reading.model != "binomial":
                found += family_outcomes(self.catalogue, reading, self.leads)
            else:
                led = [outcome for outcome in self.leads.outcomes if outcome.family == "binomial"]
                found += led if "outcome" in self.leads.given else [*led, *spelt, *self.catalogue.outcomes]
        return found

    @cached_property
    def mentioned(self) -> list[str]:
        """The columns that the rows' labels speak of."""
        each = (list(self.catalogue.mentioned(mark.words))[:4] for mark in self.readings[0].marks[1:])
        return list(dict.fromkeys(name for names in each for name in names))

    @cached_property
    def _outcome_naming(self) -> defaultdict[str, float]:
        return self.catalogue.naming(self.leads.outcome_words)

    def outcome_digits(self, outcome: Regressand) -> float:
        """How unlikely the outcome is, in decimal digits."""
        if outcome in self.leads.outcomes:
            return 0.1 * self.leads.outcomes.index(outcome)
        led = [other for other in self.leads.outcomes if other.piece.column == outcome.piece.column]
        if any(other[:3] == outcome[:3] for other in led) and not (outcome.levels or outcome.strata):
            return 0.2
        if led and outcome.family != "binomial":
            return outcome.digits
        # The words may speak of a predictor, and say nothing of the outcome.
        named = min(self._outcome_naming[outcome.piece.column], self.catalogue.choice + 0.5)
        if outcome.piece in self.catalogue.spelt(self.leads.outcome_words).get(outcome.piece.column, ()):
            return named + 0.3 + outcome.flipped
        return named + outcome.digits + 0.5 * bool(self.leads.outcomes)

    @cached_property
    def _led_columns(self) -> set[str]:
        return columns_in(*(block.predictors[0] for blocks in self.leads.unlisted for block in blocks))

    def block_digits(self, block: TermBlock) -> float:
        """How unlikely it is that the model has these terms without printing them."""
        if block in self.leads.stated:
            return 0.0
        fingerprint, piece = self.readings[0], block.predictors[0][0]
        named = min((self.catalogue.naming(words)[piece.column] for words in fingerprint.unlisted), default=9)
        is_led = piece.column in self._led_columns
        announced = fingerprint.is_abridged or is_led
        unannounced = 0.0 if announced else 3.0 if fingerprint.marks[0].label else 0.7
        form = piece.digits * (piece.form in ("log", "power"))
        if (forms := self.catalogue.columns.get(piece.column)) and not forms.is_text:
            form += forms.is_identifier if len(block.predictors) == 1 else 0.3
        choice = math.log10(len(self._led_columns)) if is_led else self.catalogue.choice
        return max(min(choice, named), 0.5) + unannounced + form

    @cached_property
    def dummy_sets(self) -> list[TermBlock]:
        """Those of the data, the likeliest and smallest first."""
        return sorted(self.catalogue.dummy_sets, key=lambda b: (self.block_digits(b), len(b.predictors)))

    @cached_property
    def likely_effects(self) -> list[TermBlock]:
        """The sets of dummies that a table may have ticked, if no label helps to tell its rows."""
        if not (self.leads.is_ticked and self.is_unlabelled):
            return []
        return [b for b in self.dummy_sets if 1 < len(b.predictors) < _MOST_EFFECTS][:_MOST_EFFECTS]

    def unlisted_digits(self, guess: Guess) -> float:
        """How unlikely the unprinted terms are: as changes to a set that the leads suggest, or to none."""

        def from_set(start: tuple[TermBlock, ...]) -> float:
            added = [digits for b in guess.unlisted if b not in start and (digits := self.block_digits(b))]
            dropped = sum(block not in guess.unlisted for block in start) * math.log10(2 + 2 * len(start))
            return dropped + max(sum(added) - math.log10(math.factorial(len(added))), 0.5 * len(added))

        led = [each.unlisted for each in self.led_guesses(guess)] if guess.unlisted else []
        return min([from_set(()), *(from_set(start) + 0.5 * math.log10(len(led)) for start in led)])

    def weighting_digits(self, weighting: Weighting) -> float:
        """How unlikely the weights are."""
        if weighting in self.leads.weightings or not weighting.key:
            return float(bool(self.leads.weightings) and not weighting.key)
        return 1.0 if weighting.column in self.catalogue.weight_like else 2.5 + self.catalogue.choice

    def _row_digits(self, guess: Guess) -> list[float]:
        leads, digits, found = self.leads, self.catalogue.digits, []
        stated = {predictor for block in leads.stated for predictor in block.predictors}
        for mark, member in zip(guess.fingerprint.marks[1:], guess.members[1:], strict=True):
            own = digits(leads.row_words or mark.words, member)
            found.append(
                0.0 if leads.rows.get(mark.words) == member else own / 2 if member in stated else own
            )
        made = with_products(guess).members
        for at in guess.fingerprint.products:
            found[at - 1] = min(found[at - 1], 0.1) if made[at] == guess.members[at] else found[at - 1]
        return found

    def digits(self, guess: Guess) -> float:
        """How unlikely the guess was before any number was compared.

        Ten to this power is the number of models that a search had to be ready to accept in its place.
        """
        rows = sum(self._row_digits(guess))
        choices = self.reading_digits(guess.fingerprint) + guess.subgroup.digits
        choices += self.links[guess.link] * (guess.outcome.family != "linear")
        choices += self.outcome_digits(guess.outcome) + self.weighting_digits(guess.weighting)
        unusual = guess.method not in ("ml", self.leads.method)
        return rows + choices + self.unlisted_digits(guess) + 1.5 * unusual

    def alternatives(self, guess: Guess) -> float:
        """The digits that a proof of the guess must pay for.

        Only subgroups with the printed N were open to the search. A row chose among the columns that earlier
        rows had left, and that are strong enough.
        """
        spared, subgroups = guess.fingerprint.strengths, math.log10(max(self.n or 0, 10) / 10)
        for at, mark in enumerate(guess.fingerprint.marks[1:]):
            used = columns_in((guess.outcome.piece,), *guess.members[: at + 1])
            naming = self.catalogue.naming(mark.words)
            if used.isdisjoint(columns_in(guess.members[at + 1])):
                spared[at] -= math.log10(1 - 0.9 * min(sum(10 ** -naming[name] for name in used), 1))
        known = np.minimum(spared, np.maximum(self._row_digits(guess), 0)).sum()
        digits = max(self.digits(guess) - float(known) - min(guess.subgroup.digits, subgroups), 0.0)
        # Wrong sets of controls scatter far less than wrong rows do.
        if self.has_loose_controls(guess):
            return digits + len(spared)
        return digits + (self.has_guessed_controls(guess) and not guess.fingerprint.loglik)

    def led_guesses(self, guess: Guess) -> list[Guess]:
        """The guess with each set of unprinted terms that a command, the notes or another column suggests."""
        found = [
            with_unprinted(guess, blocks) for blocks in (self.leads.stated, *self.leads.unlisted) if blocks
        ]
        if not self.leads.is_one_row or len(guess.members) != 2 or len(own := guess.members[1]) != 1:
            return found
        # A row that is a model of its own may be one level of a factor, or one band.
        forms = self.catalogue.columns.get(own[0].column)
        sets = [[p[0] for p in self.leads.rows.values() if len(p) == 1 and p[0].column == own[0].column]]
        sets += forms.contrasts(False) if forms and own[0].level else []
        others = (
            tuple(TermBlock.of(p) for p in dict.fromkeys(each) if p != own[0])
            for each in sets
            if own[0] in each
        )
        return found + [replace(guess, unlisted=blocks) for blocks in others if blocks]

    def has_guessed_controls(self, guess: Guess) -> bool:
        """Whether the guess's unprinted terms, or its lack of any, are not just as the leads have it."""
        if not guess.unlisted:
            return self.leads.is_ticked and not guess.outcome.strata
        return all({*led.unlisted} != {*guess.unlisted} for led in self.led_guesses(guess))

    def has_loose_controls(self, guess: Guess) -> bool:
        """Whether single controls were guessed, with no printed likelihood to tell their sets apart."""
        are_single = any(len(block.predictors) == 1 for block in guess.unlisted) or not guess.unlisted
        return are_single and not guess.fingerprint.loglik and self.has_guessed_controls(guess)

    def reading_digits(self, fingerprint: Fingerprint) -> float:
        """How unlikely the reading is. The columns of a table hold one kind of number."""
        return fingerprint.digits * (fingerprint.kind not in self.leads.readings)

    @cached_property
    def openness(self) -> float:
        """The digits that it takes to name the outcome and every row's column, with the help of the leads."""
        words = [mark.words for mark in self.readings[0].marks[1:] if mark.words not in self.leads.rows]
        names = [] if "terms" in self.leads.given else [self.catalogue.naming(each) for each in words]
        names += [] if self.leads.outcomes else [self._outcome_naming]
        return sum(min(naming.values(), default=self.catalogue.choice) for naming in names)

    @property
    def is_unlabelled(self) -> bool:
        """Whether the words and the neighbours leave nearly every column to the numbers."""
        return self.openness > 0.7 * self.catalogue.choice * len(self.readings[0].marks)

    def weights(self, outcome: Regressand, weighting: Weighting) -> np.ndarray:
        """The weight of every row, trials included. It is 0 or NaN in rows that cannot be used."""
        columns = filter(None, (outcome.trials, weighting.column))
        return math.prod(map(self.catalogue.numbers, columns), start=np.ones(self.catalogue.rows))

    def tidied(self, guess: Guess) -> Guess:
        """The guess without idle terms, and without tests for missing values if it has N rows anyway."""
        guess = with_unprinted(guess, guess.unlisted)
        tests = tuple(test for test in guess.subgroup.tests if test.form != "present")
        if len(tests) == len(guess.subgroup.tests) or self.n is None:
            return guess
        bare = replace(guess, subgroup=Subgroup(tests, guess.subgroup.digits if tests else 0.0))
        return bare if np.count_nonzero(self.usable(bare)) <= self.n else guess

    def usable(self, guess: Guess) -> np.ndarray:
        """Whether each row is in the guess's sample."""
        complete = self.catalogue.complete([(guess.outcome.piece,), *guess.predictors])
        if guess.outcome.strata:
            complete &= self.catalogue.columns[guess.outcome.strata].present
        return (
            complete
            & self.subgroups.mask(guess.subgroup.tests)
            & (self.weights(guess.outcome, guess.weighting) > 0)
        )
