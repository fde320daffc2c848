import numpy as np
import pytest

from lipwright.formats.keys import reduce_frames, reduce_keys
from lipwright.formats.numbers import fixed, rows_of, runs_of


def played(curve, keep, linear):
    frames, keys = np.arange(len(curve)), np.flatnonzero(keep)
    return np.interp(frames, keys, curve[keys]) if linear else curve[keys[np.searchsorted(keys, frames, "right") - 1]]


@pytest.mark.parametrize("linear", [True, False])
def test_no_frame_strays_and_no_closure_moves(linear):
    random = np.random.default_rng(0)
    for count in [1, 2, 3, 601, 602, 1500, *random.integers(4, 300, 60)]:
        steps = random.normal(0, random.choice([0.003, 0.03, 0.3], 4), (count, 4))
        weights = np.clip(steps.cumsum(axis=0), 0, 1).astype(np.float32)
        contacts, tolerance = random.random(count) < 0.1, random.choice([0, 0.005, 0.02, 0.2])
        shared = reduce_frames(weights, contacts, tolerance, linear=linear)
        for curve, own in zip(weights.T, reduce_keys(weights, contacts, tolerance, linear=linear).T, strict=True):
            for keep in (own, shared):
                miss = np.abs(played(curve, keep, linear) - curve)
                assert keep[0] and keep[-1]
                assert miss.max() <= tolerance + 1e-4
                assert miss[contacts].max(initial=0) <= 1e-4


def test_straight_lines_keep_only_their_corners():
    corners = [0, 40, 50, 57, 200]
    curve = np.interp(np.arange(201), corners, [0, 0, 1, 0.2, 0.6])[:, None]
    assert np.flatnonzero(reduce_keys(curve, np.zeros(201, bool), 0.01)).tolist() == corners


def test_a_mouth_at_rest_does_not_creep_towards_the_next_word():
    curve = np.array([*[0] * 60, 0.015, 0.3, 0.5, 0])
    keep = reduce_keys(curve[:, None], np.zeros(len(curve), bool), 0.02)[:, 0]
    assert not played(curve, keep, True)[:60].any()


@pytest.mark.parametrize("decimals", [0, 4, 8])
def test_numbers_are_spelled_as_python_spells_them(decimals):
    random = np.random.default_rng(1)
    values = np.concatenate(
        [random.normal(0, 1, 300) * 10.0 ** random.integers(-2, 6, 300), [0, 1, 9.999999999, 10, -100]]
    )
    assert rows_of(fixed(values, " ", decimals=decimals)).decode().split() == [
        f"{value:z.{decimals}f}" for value in values
    ]


def test_runs_are_cut_where_they_start():
    assert runs_of(np.array([True, False, True]), "<", fixed(np.array([1, 20, 3]), decimals=0)) == ["<1<20", "<3"]
