"""Candidate columns on one set of rows, reduced to their Gram matrix."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from reprobit.auditing.recovery.data_catalogue import Catalogue
from reprobit.auditing.recovery.fingerprint import Fingerprint, Leads
from reprobit.auditing.recovery.matching import BARRED, PER_DIGIT, WorkMeter
from reprobit.auditing.recovery.predictors import INTERCEPT, Regressor, TermBlock, columns_in
from reprobit.progress import progress

_SINGLE_PRECISION = 20_000_000
"""A larger matrix is held in float32, which is twice as fast and ample for choosing columns."""
_MOST_PAIRS = 150
_WILD = 0.04
"""One row's share of a column's sum of squares, above which it may be a code such as 999."""


def gram_cost(rows: int, columns: int) -> float:
    """The operations that a pool takes."""
    return rows * columns * (10 + columns / 40)


class Pool:
    def __init__(
        self,
        catalogue: Catalogue,
        predictors: Iterable[Regressor],
        rows: np.ndarray,
        weights: np.ndarray,
        effort: WorkMeter,
        least: float = 0.0,
    ) -> None:
        """Keeps the predictors that vary in `rows` and have at least `least` values there.

        A missing value counts as the mean, which leaves the other columns' estimates nearly as they are.
        """
        offered = [predictor for predictor in dict.fromkeys(predictors) if predictor]
        kind = np.float32 if len(offered) * len(rows) > _SINGLE_PRECISION else np.float64
        matrix = np.empty((len(offered), len(rows)), dtype=kind)
        self.catalogue, self.predictors, self.total = catalogue, [INTERCEPT], float(weights.sum())
        self.rows, self.effort, tamed = rows, effort, []
        self.roots, shares, means = np.sqrt(weights), weights / self.total, [1.0]
        for predictor in progress(offered, len(offered), "Comparing the columns"):
            values = catalogue.values(predictor).take(rows)
            if np.isnan(mean := values @ shares):
                known = ~np.isnan(values)
                if known.sum() < max(least, 2):
                    continue
                mean = values[known] @ shares[known] / max(shares[known].sum(), 1e-300)
                values[~known] = mean
            values -= mean
            values *= self.roots
            if 1e-20 * self.total * mean**2 < (squares := values @ values) < 1e36:
                matrix[len(means) - 1] = values
                self.predictors.append(predictor)
                means.append(mean)
                if max(values.max(), -values.min()) ** 2 > _WILD * squares and kind is np.float64:
                    tamed += [(predictor, *found) for found in self._tamed(values, mean)]
        self.places = {predictor: at for at, predictor in enumerate(self.predictors)}
        self.matrix = matrix[: len(means) - 1]
        if tamed:
            again, columns, centres = zip(*tamed, strict=True)
            self.predictors += again
            self.matrix, means = np.vstack([self.matrix, *columns]), [*means, *centres]
        self.means = np.array(means)
        self.centred = np.pad((self.matrix @ self.matrix.T).astype(float), (1, 0))
        self.gram = self.centred + self.total * np.outer(self.means, self.means)
        # A little ridge keeps a set of collinear columns solvable. Their huge errors then rule it out.
        ridge = 1e-9 if kind is np.float64 else 1e-5
        self.gram[np.diag_indices(len(means))] += (
            ridge * self.centred.diagonal() + 1e-12 * self.gram.diagonal()
        )
        effort.spend(8 * len(offered), gram_cost(len(rows), len(means)))

    def _tamed(self, values: np.ndarray, mean: float) -> Iterator[tuple[np.ndarray, float]]:
        """The column without its few wild rows, and its mean, if they hold most of its variance.

        A fit may predict such rows perfectly and give them no weight. So the column is offered both ways.
        """
        squares = values * values
        roots = self.roots * (squares < _WILD * squares.sum() / 2)
        shift = values @ roots / (roots @ roots)
        rest = np.where(roots > 0, values - shift * roots, 0)
        if len(values) > 200 and 1e-18 < rest @ rest / squares.sum() < 0.2:
            yield rest, mean + shift

    def beside(self, unlisted: Sequence[TermBlock]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The Gram matrix with these terms partialled out, each column's slopes on them, and their values."""
        predictors = [predictor for block in unlisted for predictor in block.predictors]
        extra = np.nan_to_num([self.catalogue.values(p)[self.rows] for p in predictors])
        weights = self.roots**2
        extra /= np.maximum(np.sqrt(extra**2 @ weights), 1e-300)[:, None]
        if any(len(block.predictors) > 1 for block in unlisted):
            extra -= (extra @ weights / self.total)[:, None]
        cross = self.cross(extra)
        slopes = cross @ np.linalg.pinv((extra * weights) @ extra.T, 1e-11, hermitian=True)
        gram = self.gram - slopes @ cross.T + np.diag(1e-9 * self.gram.diagonal())
        self.effort.spend(40, extra.size * (10 + len(gram) / 20) + len(weights) * len(gram) + 4 * gram.size)
        return gram, slopes, extra

    def absorbed(self, gram: np.ndarray) -> np.ndarray:
        """Whether the terms that were partialled out of this Gram matrix leave nothing of each column."""
        found = gram.diagonal() - 1e-9 * self.gram.diagonal() < 1e-7 * self.centred.diagonal()
        return np.r_[False, found[1:]]

    @cached_property
    def two_points(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each column seen as two values with its own first three moments.

        Gives the share of the upper value, the gap between the two, and a likeness that is 1 for a dummy.
        """
        variance, third, fourth = np.ones((3, len(self.predictors)))
        variance[1:] = self.centred.diagonal()[1:] / self.total
        for at, column in enumerate(self.matrix, 1):
            standard = column / (self.roots * variance[at] ** 0.5)
            squares = column * column / (self.total * variance[at])
            third[at], fourth[at] = squares @ standard, squares @ (standard * standard)
        share = 0.5 - 0.5 * third / np.sqrt(4 + third**2)
        likeness = np.r_[0, np.minimum((1 + third[1:] ** 2) / fourth[1:], 1) ** 2]
        return share, np.sqrt(variance / (share * (1 - share))), likeness

    def cross(self, others: np.ndarray) -> np.ndarray:
        """The weighted products of every column with each row of `others`."""
        weighted = others * self.roots
        centred = self.matrix @ weighted.T.astype(self.matrix.dtype)
        return np.pad(centred, ((1, 0), (0, 0))) + np.outer(self.means, weighted @ self.roots)

    def prior(self, fingerprint: Fingerprint, leads: Leads) -> np.ndarray:
        """The cost of each column for each printed row, going by its label."""
        words = [leads.row_words or mark.words for mark in fingerprint.marks]
        costs = np.array([[self.catalogue.digits(each, p) for p in self.predictors] for each in words])
        stated = [self.places[p] for block in leads.stated for p in block.predictors if p in self.places]
        costs[:, stated] = np.minimum(costs[:, stated], 0.5 * costs[:, stated])
        for row, mark in enumerate(fingerprint.marks):
            if known := self.places.get(leads.rows.get(mark.words, INTERCEPT)):
                costs[row] = np.maximum(costs[row], self.catalogue.choice)
                costs[row, known] = 0.0
        costs *= PER_DIGIT
        costs[0], costs[:, 0], costs[0, 0] = BARRED, BARRED, 0.0
        return costs

    @cached_property
    def sources(self) -> dict[str, list[int]]:
        """For each column of the data, the places of the predictors that are made from it."""
        found: dict[str, list[int]] = {}
        for at, predictor in enumerate(self.predictors):
            for piece in predictor:
                found.setdefault(piece.column, []).append(at)
        return found

    def _triples(self, correlations: np.ndarray, pairs: np.ndarray) -> list[list[int]]:
        """Those of the pairs that a third makes all but collinear, as with age, schooling and experience."""
        first, second = correlations[pairs[:, 0]], correlations[pairs[:, 1]]
        own = correlations[pairs[:, 0], pairs[:, 1]][:, None]
        partial = (first - own * second) ** 2 / np.maximum((1 - own**2) * (1 - second**2), 1e-9)
        partial[(partial > 1 - 1e-6) | (np.maximum(first**2, second**2) > 1 - 1e-6)] = 0
        triples = {
            tuple(sorted((*pair, third))): strength
            for pair, third, strength in zip(
                pairs.tolist(), partial.argmax(axis=1).tolist(), partial.max(axis=1), strict=True
            )
            if strength > 0.9 and len(columns_in(*(self.predictors[at] for at in (*pair, third)))) > 1
        }
        plainest = sorted(
            triples, key=lambda triple: sum(p.digits for at in triple for p in self.predictors[at])
        )
        return [list(triple) for triple in plainest[: _MOST_PAIRS // 3]]

    def groups(self, named: Collection[str]) -> list[np.ndarray]:
        """The columns that must be tried together, in one array for each range of sizes.

        These are each factor's contrasts (all codings if it is `named`), each product with its parts, and
        pairs that are nearly collinear.
        """
        spread = np.sqrt(np.maximum(self.centred.diagonal(), 1e-300))
        likeness = np.triu(np.abs(self.centred) / spread / spread[:, None], 1)
        alike = np.argwhere((likeness > 0.75) & (likeness < 1 - 1e-7))
        order = np.argsort(-likeness[alike[:, 0], alike[:, 1]], kind="stable")
        found = alike[order[: max(_MOST_PAIRS, len(spread))]].tolist()
        found += self._triples(self.centred / spread / spread[:, None], alike[order[: 4 * len(spread)]])
        codings = (self.catalogue.columns[name].contrasts(name in named) for name in self.sources)
        sets: list[list[Regressor]] = [
            [(piece,) for piece in pieces] for coding in codings for pieces in coding
        ]
        products = ([p, *((piece,) for piece in p)] for p in self.predictors if len(p) > 1)
        for group in [*sets, *products]:
            if len(places := sorted({self.places.get(p, 0) for p in group} - {0})) > 1:
                found.append(places)
        kinds = ([group for group in found if low < len(group) <= high] for low, high in ((1, 3), (3, 12)))
        return [
            np.array([group + [0] * (max(map(len, kind)) - len(group)) for group in kind])
            for kind in kinds
            if kind
        ]
