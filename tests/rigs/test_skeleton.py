import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lipwright.model.rig import BoneMove, Joint, Rig
from lipwright.model.rotations import from_vectors, inverse, multiply, to_matrices, to_vectors
from lipwright.model.skeleton import pose_joints

vectors = st.tuples(*[st.floats(-1.8, 1.8)] * 3)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(vectors, vectors)
def test_quaternions_agree_with_matrices(first, second):
    a, b = from_vectors(first), from_vectors(second)
    assert to_matrices(multiply(a, b)) == pytest.approx(to_matrices(a) @ to_matrices(b), abs=1e-9)
    assert to_matrices(inverse(a)) == pytest.approx(to_matrices(a).T, abs=1e-9)
    assert to_vectors(a) == pytest.approx(first, abs=1e-9)
    assert to_vectors(-a) == pytest.approx(first, abs=1e-9)


def test_controls_on_one_bone_add_up_about_its_own_axes():
    quarter_about_z = tuple(from_vectors((0, 0, np.pi / 2)))
    rig = Rig(
        "two",
        ("open", "smile", "drop"),
        joints={"lip": Joint(None, (0, 0, 0, 1)), "jaw": Joint(None, quarter_about_z, (1, 2, 3))},
        bone_poses={
            "open": {"jaw": BoneMove((np.pi / 2, 0, 0)), "lip": BoneMove(shift=(0, -2, 0))},
            "drop": {"jaw": BoneMove((np.pi / 2, 0, 0), (0, 0, 4))},
        },
    )
    rotations, translations = pose_joints(rig, np.array([[0, 1, 0], [0.5, 1, 0.5]]))
    assert rotations[0, 1] == pytest.approx(quarter_about_z)
    assert to_matrices(rotations[1, 1]) @ (0, 0, 1) == pytest.approx((1, 0, 0))
    assert translations.tolist() == [[[0, 0, 0], [1, 2, 3]], [[0, -1, 0], [1, 2, 5]]]
