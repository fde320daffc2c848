import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from lipwright.motion.expressions import express, holding, shares_of, strengths

NAMES = ("neutral", "smile", "scowl", "fear")


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.tuples(st.integers(1, 20), st.sampled_from(NAMES)), max_size=8, unique_by=lambda change: change[0]))
def test_expressions_that_are_set_in_any_order_show_in_order_of_time(changes):
    spans = holding(shares_of("neutral", 1, NAMES))
    for time, name in changes:
        spans, room = express(spans, shares_of(name, 1, NAMES)[None], np.array([float(time)]), np.zeros(1))
        assert room
    for time, name in [(0, "neutral"), *changes]:
        assert np.allclose(strengths(spans, np.array([time + 0.5]))[0], shares_of(name, 1, NAMES))
    assert np.allclose(strengths(spans, np.arange(0, 22, 0.05)).sum(axis=1), 1)
