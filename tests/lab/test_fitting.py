import numpy as np
import pytest
from sklearn.linear_model import Ridge

from arcade_rl import UsageError, fit
from arcade_rl.lab import fitting

RNG = np.random.default_rng(0)
POINTS, NOISE, SHARES = RNG.random((300, 2)), RNG.normal(size=300), RNG.random(300)


def test_a_polynomial_in_three_dimensions_is_recovered():
    fitted = fit("polynomial:degree=2", lambda x, y, z: 1 + x * y**2 - 3 * z, low=[-1, 0, 2], high=[1, 5, 3])
    assert fitted.error < 1e-20
    assert fitted([0.5, 2, 2.5]) == pytest.approx([-4.5])


def test_a_cosine_has_one_weight():
    fitted = fit("fourier:order=4,scaled=false", lambda x: 2 * np.cos(3 * np.pi * x))
    assert fitted.weights == pytest.approx([0, 0, 0, 2, 0], abs=1e-10)


def test_aggregation_gives_weighted_means_and_leaves_empty_cells_at_zero():
    fitted = fit("aggregation:cells=3", [1, 5, 7], [0.1, 0.2, 0.9], low=0, high=1, weights=[3, 1, 4])
    assert fitted.weights == pytest.approx([2, 0, 7])
    assert fitted.error == pytest.approx((3 * 1 + 1 * 9) / 8)


@pytest.mark.parametrize("direct", [True, False])
@pytest.mark.parametrize("l2", [0.1, 1e-4])
def test_regularised_fits_match_scikit_learn(l2, direct, monkeypatch):
    monkeypatch.setattr(fitting, "DIRECT_WORK", 1e12 * direct)
    fitted = fit("tiles:tilings=4,tiles=5", NOISE, POINTS, l2=l2, weights=SHARES)
    ridge = Ridge(l2, fit_intercept=False).fit(fitted.features(POINTS).toarray(), NOISE, SHARES / SHARES.sum())
    assert fitted.weights == pytest.approx(ridge.coef_, abs=1e-6)


def test_hashed_tiles_fit_as_plain_ones_and_looking_adds_none():
    plain, hashed = (fit(f"{name}:tilings=4,tiles=30", NOISE[:50], POINTS[:50]) for name in ("tiles", "hashed-tiles"))
    used = hashed.basis.coder.used[0]
    assert hashed(POINTS) == pytest.approx(plain(POINTS))
    assert hashed.basis.coder.used[0] == used


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        (("threats", np.sin), {}, "for boards"),
        (("tiles", [1, 2]), {}, "Give the points"),
        (("tiles", [1, 2], [1, 2, 3]), {}, "each of the 3 points"),
        (("tiles", [1, np.nan], [1, 2]), {}, "finite"),
        (("tiles", np.sin), {"low": 2, "high": 1}, "below high"),
        (("tiles", np.sin), {"l2": -1}, "l2 must be"),
        (("tiles", [1, 2], [1, 2]), {"weights": [1, -1]}, "negative"),
        (("fourier:order=100000", np.sin), {}, "GB"),
    ],
)
def test_bad_requests_name_the_cause(arguments, keywords, message):
    with pytest.raises(UsageError, match=message):
        fit(*arguments, **keywords)
