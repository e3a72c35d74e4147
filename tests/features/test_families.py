"""Each family against its definition. The coders run uncompiled here."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.polynomial import legendre

from arcade_rl import UsageError
from arcade_rl.features.sparse import new_phi
from arcade_rl.registry import FEATURES

BOX_FAMILIES = ["tiles", "hashed-tiles", "rbf", "normalised-rbf", "fourier", "polynomial", "wavelets", "aggregation"]
unit = st.floats(0, 1)
MIDPOINTS = (np.arange(256) + 0.5) / 256


def basis(spec, dimensions=2):
    return FEATURES.parse(spec).basis(tuple("abcd"[:dimensions]))


def dense(features, *x):
    phi, vector = new_phi(features.width), np.zeros(features.size)
    features.coder.encode(np.array(x, float), phi)
    indices, values = phi.active()
    assert len(set(indices)) == len(indices)
    vector[indices] = values
    return vector


@given(unit, unit)
def test_each_tiling_has_one_tile_even_on_the_bounds(x, y):
    features = basis("tiles:tilings=8,tiles=8")
    for point in [(x, y), *itertools.product((0, 1), repeat=2)]:
        assert dense(features, *point).reshape(8, 81).sum(axis=1).tolist() == [1] * 8


def test_tilings_are_offset_by_one_and_three():
    # Tiling 1 of 4 is shifted by 1/4 and 3/4 of a tile, so (0.3, 0.2) of 2 tiles falls at (0.85, 1.15).
    features = basis("tiles:tilings=4,tiles=2")
    names = [features.name(index) for index in np.flatnonzero(dense(features, 0.3, 0.2))]
    assert names == ["tiling 0, tile (0, 0)", "tiling 1, tile (0, 1)", "tiling 2, tile (1, 0)", "tiling 3, tile (1, 0)"]


@given(unit, unit)
def test_a_product_of_gaussians_is_the_joint_gaussian(x, y):
    centres, sigma = np.array(list(itertools.product(np.linspace(0, 1, 6), repeat=2))), 0.8 / 5
    joint = np.exp(-((centres - (x, y)) ** 2).sum(axis=1) / (2 * sigma**2))
    assert dense(basis("rbf:centres=6,reach=100"), x, y) == pytest.approx(joint)
    assert dense(basis("rbf:centres=6"), x, y) == pytest.approx(joint, abs=np.exp(-8))
    assert dense(basis("normalised-rbf:centres=6,reach=100"), x, y) == pytest.approx(joint / joint.sum())


@pytest.mark.parametrize("x", [0.5, 0.25, 40, -1e3])
def test_normalised_kernels_sum_to_one_far_from_every_centre(x):
    phi = dense(basis("normalised-rbf:centres=2,width=0.05"), x, x)
    assert phi.min() >= 0 and phi.sum() == pytest.approx(1)


@given(unit, unit, unit)
def test_fourier_is_the_cosine_of_the_dot_product(x, y, z):
    c = np.array(list(itertools.product(range(4), repeat=3)))
    cosines = np.cos(np.pi * c @ (x, y, z))
    assert dense(basis("fourier:order=3,scaled=false", 3), x, y, z) == pytest.approx(cosines, abs=1e-12)
    scale = 1 / np.sqrt(np.maximum(np.linalg.norm(c, axis=1), 1))
    assert dense(basis("fourier:order=3", 3), x, y, z) == pytest.approx(cosines * scale, abs=1e-12)


@pytest.mark.parametrize("spec", ["fourier:order=5", "polynomial:degree=5", "wavelets:levels=4"])
def test_orthogonal_families_are_orthogonal(spec):
    design = np.array([dense(basis(spec, 1), x) for x in MIDPOINTS])
    gram = design.T @ design / len(design)
    assert gram - np.diag(np.diag(gram)) == pytest.approx(0, abs=1e-3)
    assert np.trace(gram) == pytest.approx(basis(spec, 1).norm, rel=1e-2)


def test_polynomials_match_numpy():
    expected = legendre.legvander2d(2 * 0.3 - 1, 2 * 0.9 - 1, (4, 4)).ravel()
    assert dense(basis("polynomial:degree=4"), 0.3, 0.9) == pytest.approx(expected)
    assert dense(basis("polynomial:degree=2,kind=powers", 1), 0.5).tolist() == [1, 0.5, 0.25]


def test_haar_wavelets_by_hand():
    assert dense(basis("wavelets:levels=2", 1), 0.3).tolist() == [1, 1, -1, 0]
    assert dense(basis("wavelets:levels=2", 1), 1.0).tolist() == [1, -1, 0, -1]


@given(unit, unit)
def test_families_and_irregular_grids_mix(x, y):
    cell = np.eye(3)[int(x >= 0.1) + int(x >= 0.7)]
    mixed = dense(basis("product:axes=aggregation(0.1 0.7)*polynomial(3)"), x, y)
    assert mixed == pytest.approx(np.kron(cell, dense(basis("polynomial:degree=3", 1), y)))


def test_irregular_kernels_peak_at_their_centres():
    features = basis("product:axes=rbf(0 0.1 0.2 1)", 1)
    assert [dense(features, x)[n] for n, x in enumerate((0, 0.1, 0.2, 1))] == [1, 1, 1, 1]


@pytest.mark.parametrize("axes", ["rbf(4)", "tiles(4)*rbf(4)", "rbf(1 0)*rbf(4)", "fourier(0 1)*rbf(4)", "rbf*rbf"])
def test_bad_products_are_refused(axes):
    with pytest.raises(UsageError):
        basis(f"product:axes={axes}")


@pytest.mark.parametrize("dimensions", [1, 3])
@pytest.mark.parametrize("name", [name for name in BOX_FAMILIES if name != "hashed-tiles"])
def test_optimistic_weights_give_values_near_one_in_any_dimension(name, dimensions):
    features = basis(name, dimensions)
    assert dense(features, *[0.43] * dimensions) @ features.ones() == pytest.approx(1, rel=0.05)
    assert len({features.name(index) for index in range(features.size)}) == features.size


def test_hashed_tiles_never_collide_and_looking_adds_nothing():
    features, points = basis("hashed-tiles:tilings=4,tiles=100000"), np.random.default_rng(0).random((200, 2))
    assert not dense(features, *points[0]).any()
    features.coder.learning[0] = True
    slots = [tuple(np.flatnonzero(dense(features, *point))) for point in points]
    features.coder.learning[0] = False
    assert sorted(itertools.chain(*slots)) == list(range(800))
    assert [tuple(np.flatnonzero(dense(features, *point))) for point in points] == slots
    assert not dense(features, 0.5, 0.5).any() and features.coder.used[0] == 800


@pytest.mark.parametrize(
    "spec",
    ["fourier:order=100000", "tiles:tiles=100000", "rbf:centres=1e9", "wavelets:levels=60", "aggregation:cells=1e6"],
)
def test_huge_families_are_refused_with_the_memory_they_would_need(spec):
    with pytest.raises(UsageError, match=r"would need .*(GB|petabytes)"):
        basis(spec)
