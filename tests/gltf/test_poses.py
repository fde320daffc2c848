"""An artist's named animations, read as poses."""

import numpy as np
import pytest
from clips import MOUTH, clip_of, edited, posed_rig
from heads import write_head

from lipwright.heads import read_head, read_poses
from lipwright.model.skeleton import pose_joints


def reorder(document):
    """A file of animations alone: other node numbers, and no meshes."""
    document["nodes"] = [{"name": "Stranger"}] + [{"name": node["name"]} for node in document["nodes"]]
    channels = [one for one in document["animations"][0]["channels"] if one["target"]["path"] != "weights"]
    document["animations"][0]["channels"] = channels
    for channel in channels:
        channel["target"]["node"] += 1
    del document["skins"], document["meshes"]


@pytest.mark.parametrize("apart", [False, True])
def test_a_pose_is_the_moment_farthest_from_the_first(tmp_path, apart):
    clip = clip_of(posed_rig(write_head(tmp_path / "head.glb", MOUTH, jaw="Jaw"), ["mouthPucker"]), name="ah")
    clip.weights[:] = np.sin(np.linspace(0, np.pi, 47))[:-1, None].round(6) * [0.7, 1, 0, 0]
    (file,) = clip.save(tmp_path / "poses.glb")
    poses = read_poses(clip.rig.head, edited(file, reorder)) if apart else read_poses(read_head(file))
    assert list(poses) == ["ah"]
    (turns, places), jaw = pose_joints(clip.rig, clip.weights), clip.rig.joints["Jaw"].node
    for posture, frame in zip(poses["ah"], (0, 23), strict=True):
        assert posture.bones[jaw].rotation == pytest.approx(turns[frame, 0], abs=1e-3)
        assert posture.bones[jaw].translation == pytest.approx(places[frame, 0], abs=1e-4)
    assert max(poses["ah"].fullest.shapes.values(), default=0) == pytest.approx(0 if apart else 0.7, abs=0.01)
