import consumers
import heads
import numpy as np

from lipwright.heads.gltf import read_head, read_surfaces
from lipwright.studio import HEAD


def surfaces():
    head = read_head(HEAD)
    return {head.nodes[surface.node].name: surface for surface in read_surfaces(head)}


def test_it_is_small_and_valid():
    assert HEAD.stat().st_size < 1_500_000
    assert consumers.gltf_errors(HEAD) == []


def test_it_is_a_life_sized_head_with_arkits_shapes_that_faces_forward():
    parts = surfaces()
    skin = parts["head"].positions
    assert len(parts["head"].moves) == 52
    assert set(heads.ARKIT) <= set(parts["head"].moves)
    assert 0.14 < np.ptp(skin[:, 0]) < 0.2
    assert abs(skin[:, 0].min() + skin[:, 0].max()) < 1e-4
    assert parts["eyes"].positions[:, 2].min() > (skin[:, 2].min() + skin[:, 2].max()) / 2
    assert parts["eyes"].positions[:, 1].min() > parts["teeth"].positions[:, 1].max()


def test_the_tongue_and_only_the_lower_teeth_follow_the_jaw():
    parts = surfaces()
    assert parts["tongue"].moves["jawOpen"][:, 1].mean() < -0.01
    teeth = parts["teeth"]
    lower = teeth.moves["jawOpen"][:, 1] < -0.005
    assert lower.mean() == 0.5
    assert not teeth.moves["jawOpen"][~lower].any()
    assert teeth.positions[lower, 1].mean() < teeth.positions[~lower, 1].mean()
