import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from lipwright.formats.keys import reduce_frames, reduce_keys


def played(curve, keep, linear):
    frames, keys = np.arange(len(curve)), np.flatnonzero(keep)
    return np.interp(frames, keys, curve[keys]) if linear else curve[keys[np.searchsorted(keys, frames, "right") - 1]]


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(
    count=st.integers(1, 300) | st.sampled_from([601, 602, 1500]),
    sizes=st.lists(st.sampled_from([0, 0.003, 0.03, 0.3]), min_size=4, max_size=4),
    tolerance=st.sampled_from([0, 0.005, 0.02, 0.2]),
    linear=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_no_frame_strays_and_no_closure_moves(count, sizes, tolerance, linear, seed):
    random = np.random.default_rng(seed)
    weights = np.clip(random.normal(0, sizes, (count, 4)).cumsum(axis=0), -0.5, 1).astype(np.float32)
    weights.flags.writeable, contacts = False, random.random(count) < 0.1
    own = reduce_keys(weights, contacts, tolerance, linear=linear)
    paired = reduce_keys(weights.reshape(count, 2, 2), contacts, tolerance, linear=linear)
    shared = reduce_frames(weights, contacts, tolerance, linear=linear)
    for column, curve in enumerate(weights.T):
        for keep in (own[:, column], paired[:, column // 2], shared):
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
