"""What the search knows of one printed model: its numbers, and the leads that the words around them give."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reprobit.auditing.recovery.mentions import parts_among
from reprobit.auditing.recovery.predictors import (
    Regressand,
    Regressor,
    Subgroup,
    TermBlock,
    Weighting,
)

Bracket = tuple[float, float]


class Mark(NamedTuple):
    """One printed row, on the scale of a coefficient or of a marginal effect."""

    label: str
    heading: str = ""
    estimate: Bracket = (-math.inf, math.inf)
    error: Bracket = (0.0, math.inf)

    @property
    def words(self) -> str:
        return f"{self.heading} {self.label}".strip()


class Grouping(NamedTuple):
    """What a table shows of a random intercept."""

    is_certain: bool
    words: str
    """Those that name the groups."""
    groups: float | None
    """How many there are."""
    deviation: float
    """Of the intercepts, or a guess at it."""
    points: int

    def widening(self, link: str) -> float:
        """About how many times as large the coefficients are as those of a fit that ignores the groups."""
        return math.sqrt(1 + self.deviation**2 / (2.9 if link == "logit" else 1.0))


class Tolerance(NamedTuple):
    """How far an approximate fit of the right model may lie from the printed numbers."""

    errors: float
    """For an estimate, in its standard errors."""
    share: float
    """For an estimate, as a share of it."""
    log_error: float
    intercept: float = 0.0
    per_chi2: float = 0.0
    """What is added for each unit of the row's squared z."""


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """One way to read a printed model's numbers."""

    marks: tuple[Mark, ...]
    """The intercept comes first. It has no numbers if it is not printed."""
    family: str = "coefficient"
    """What the estimates were read as: `coefficient`, `odds_ratio`, or `ame` for any marginal effect."""
    role: str = "se"
    """What the numbers in brackets were read as."""
    digits: float = 0.0
    """How unlikely this reading is: minus the decimal logarithm of its prior probability."""
    n: int | None = None
    loglik: Bracket | None = None
    null_loglik: Bracket | None = None
    parameters: int | None = None
    unlisted: tuple[str, ...] = ()
    """The labels of rows such as "Year dummies: Yes"."""
    indices: Mapping[str, Bracket] = field(default_factory=dict)
    """The printed `aic`, `bic` and `pseudo_r2`, from which a log-likelihood follows."""
    model: str = "binomial"
    """The family that the model is taken for. The marks are those of its first equation."""
    is_announced: bool = True
    """Whether the table speaks for that family."""
    equation: str = ""
    cuts: tuple[str, ...] = ()
    categories: int = 0
    """How many the outcome has, if the table shows it."""
    grouping: Grouping | None = None

    @property
    def is_effects(self) -> bool:
        return self.family == "ame"

    @property
    def hidden(self) -> int:
        """The number of parameters that the model is known to have beyond its printed rows."""
        return max((self.parameters or 0) - len(self.marks), 0)

    @property
    def kind(self) -> tuple[str, str, str]:
        """What the estimates, the numbers in brackets and the model were read as."""
        return self.family, self.role, self.model

    @cached_property
    def products(self) -> dict[int, tuple[int, ...]]:
        """For each row whose label makes it a product or a power of other rows, their places."""
        labels = [mark.label for mark in self.marks]
        return {
            at: parts
            for at, label in enumerate(labels)
            if at and (parts := parts_among(label, labels)) and all(parts)
        }

    @property
    def strengths(self) -> np.ndarray:
        """The digits that each row spares a proof, since one column in |z|/2 at most could be so strong."""
        return np.log10(np.maximum(np.abs(self.numbers.estimate / self.numbers.error)[1:] / 2, 1))

    @cached_property
    def evidence(self) -> float:
        """About the most digits that a proof could get from these numbers."""
        numbers = self.numbers
        widths = np.r_[2 * numbers.slack / numbers.error, 3 * (numbers.log_most - numbers.log_least)]
        widths = np.r_[widths, (self.loglik[1] - self.loglik[0]) / 2 if self.loglik else np.inf]
        return float(np.log10(np.maximum(2.5 / widths, 1)).sum())

    @property
    def is_abridged(self) -> bool:
        """Whether the table shows that the model has terms which it does not print."""
        return bool(self.unlisted or self.hidden)

    @cached_property
    def numbers(self) -> MarkArrays:
        low, high = np.array([mark.estimate for mark in self.marks]).T
        least, most = np.array([mark.error for mark in self.marks]).T
        printed = np.isfinite(low) & np.isfinite(high)
        low, high = np.where(printed, low, 0), np.where(printed, high, 0)
        estimate, slack = (low + high) / 2, np.where(printed, (high - low) / 2, np.inf)
        error = np.where(np.isfinite(most), (least + most) / 2, np.abs(estimate) / 2 + (high - low) + 1e-12)
        with np.errstate(divide="ignore"):
            return MarkArrays(estimate, slack, error, np.log(least), np.log(most))


class MarkArrays(NamedTuple):
    """A fingerprint's rows as arrays."""

    estimate: np.ndarray
    slack: np.ndarray
    """Half a unit of the last digit. Infinite where no estimate is printed."""
    error: np.ndarray
    """The standard error, or a guess at it."""
    log_least: np.ndarray
    log_most: np.ndarray

    def gaps(self, estimates: np.ndarray) -> np.ndarray:
        """How far each estimate lies outside what rounds to the printed one, in standard errors."""
        return np.maximum(np.abs(estimates - self.estimate) - self.slack, 0) / self.error

    def without_intercept(self) -> MarkArrays:
        """These numbers as if the intercept were not printed."""
        unprinted = (0.0, np.inf, 1.0, -np.inf, np.inf)
        return MarkArrays(*(np.r_[first, rows[1:]] for first, rows in zip(unprinted, self, strict=True)))


class Misfit:
    """The cost of taking an estimate and its variance for a printed row.

    It is minus the log-density of Student's t with 3 degrees of freedom, so one wild row cannot outweigh
    the rest. Only a column that is far less significant than the row pays more.
    """

    def __init__(self, numbers: MarkArrays, tolerance: Tolerance) -> None:
        size = np.abs(numbers.estimate)
        strength = np.maximum(size - numbers.slack, 0) / np.exp(numbers.log_most)
        # A linear fit misjudges the scale of a row that explains much of the outcome on its own.
        bent = np.minimum(tolerance.per_chi2 * strength**2, 0.5)
        bent[0] = bent[1:].max(initial=0)
        reach = tolerance.errors * numbers.error + (tolerance.share + 0.7 * bent) * size
        reach[0] += tolerance.intercept
        least_z = np.r_[-np.inf, np.where(strength > 2, strength / 2 - 1, -np.inf)[1:]]
        self.rows = np.stack(
            [
                *numbers[:2],
                reach,
                *numbers[3:],
                tolerance.log_error + bent,
                np.sign(numbers.estimate),
                least_z,
            ]
        )

    def __call__(self, estimates: np.ndarray, variances: np.ndarray, axes: int = 0) -> np.ndarray:
        """The costs, for arrays in which `axes` more axes follow that of the printed rows."""
        printed, slack, reach, least, most, width, sign, least_z = self.rows.reshape(8, -1, *[1] * axes)
        errors = np.sqrt(np.abs(variances) + 1e-200)
        log_error = np.log(errors)
        off = np.maximum(np.abs(estimates - printed) - slack, 0) / reach
        wide = np.maximum(np.maximum(least - log_error, log_error - most), 0) / width
        feeble = np.clip(least_z - sign * estimates / errors, 0, 20)
        return 2 * np.log((1 + off * off / 3) * (1 + wide * wide / 3)) + feeble


@dataclass(frozen=True)
class Leads:
    """What words and neighbouring models suggest. They order the search, and prove nothing."""

    outcome_words: str = ""
    sample_words: str = ""
    row_words: str = ""
    """Where a label names the outcome, the words that name the term."""
    is_one_row: bool = False
    """Whether the model is a single row of its column."""
    outcomes: tuple[Regressand, ...] = ()
    filters: tuple[Subgroup, ...] = ()
    ranges: tuple[Subgroup, ...] = ()
    """Of ages or years, as the words state them."""
    weightings: tuple[Weighting, ...] = ()
    rows: Mapping[str, Regressor] = field(default_factory=dict)
    """What labels were found to mean in other models."""
    stated: tuple[TermBlock, ...] = ()
    """The terms of a command or of a study's formula."""
    unlisted: tuple[tuple[TermBlock, ...], ...] = ()
    """The sets of unprinted terms that the table's words name, or that other models have."""
    readings: frozenset[tuple[str, str, str]] = frozenset()
    """The kinds of the other models' fingerprints."""
    links: tuple[str, ...] = ()
    method: str = ""
    clustered: bool = False
    standardised: bool = False
    is_ticked: bool = False
    """Whether a row such as `Controls: Yes` says that this very model has unprinted terms."""
    strata: str = ""
    given: frozenset[str] = frozenset()
    """The parts that a study declares, so that the leads are the only choices: `outcome`, `filter`, ..."""
