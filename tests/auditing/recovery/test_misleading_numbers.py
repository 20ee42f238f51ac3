"""Models whose printed numbers a least-squares fit of the same columns does not come near."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from recovery_cases import fitted, journal


def rows_found(audit):
    (model,) = audit.record.recovery
    assert model.recovered, model.failure
    assert audit.accounted_for
    return [row.value for row in model.rows]


@pytest.fixture
def crowded(data):
    """Many columns of noise, so that a wrong one is always near."""
    random = np.random.default_rng(1)
    scales = np.geomspace(0.3, 20, 30)
    return data.assign(**{f"q{at}": random.normal(0, s, len(data)).round(2) for at, s in enumerate(scales)})


def test_a_column_with_a_code_for_missing_values(audit, crowded):
    coded = crowded.index[crowded.voted == 1][:3]
    crowded.loc[coded, "trust"], crowded.loc[coded, "age"] = 999, 9999
    fit = smf.logit("voted ~ trust + owner + age + pop + school", crowded).fit(disp=0)
    fit.model.wnobs = fit.nobs
    assert rows_found(audit(journal(fit), crowded)) == ["trust", "owner", "age", "pop", "school"]


def test_dummies_that_move_every_estimate(audit, crowded):
    trending = ["q0", "q5", "q10", "q15", "q20"]
    for name in trending:
        crowded[name] += (crowded.year - 2003) * crowded[name].std()
    fit = fitted(f"voted ~ {' + '.join(trending)} + owner + C(year)", crowded)
    table = journal(fit, hide=("C(",), foot=["Fixed effects,Yes"])
    assert rows_found(audit(table, crowded)) == [*trending, "owner"]
