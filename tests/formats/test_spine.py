import json
from copy import deepcopy
from pathlib import Path

import pytest
from cartoons import MAMA, babble, drawn, frames

from lipwright.formats.options import Options
from lipwright.formats.writers import save_clips
from lipwright.model.errors import LipwrightError
from lipwright.rigs.drawings import PRESTON_BLAIR

MOUTHS = {f"mouth_{shape}": {"width": 1} for shape in "abcdef"}
SKELETON = {
    "skeleton": {"spine": "4.2.0"},
    "bones": [{"name": "root"}],
    "slots": [{"name": "眼", "bone": "root"}, {"name": "Mouth", "bone": "root", "attachment": "mouth_c"}],
    "skins": [{"name": "default", "attachments": {"眼": {"open": {}, "closed": {}}, "Mouth": MOUTHS}}],
    "events": {"greeting": {"audio": "voice/hello.ogg"}},
    "animations": {"line": {"bones": {"root": {"rotate": [{"value": 1.25}]}}}},
}


def merge(tmp_path, clips, skeleton=SKELETON, **options):
    (tmp_path / "hero.json").write_text(json.dumps(skeleton), encoding="utf-8-sig")
    (path,) = save_clips(clips, tmp_path / "out.json", "spine", Options(into=tmp_path / "hero.json", **options))
    return json.loads(path.read_bytes())


def names(merged, animation="line", slot="Mouth"):
    return [key["name"] for key in merged["animations"][animation]["slots"][slot]["attachment"]]


@pytest.mark.parametrize("fps", [12, 30, 60])
def test_each_frame_shows_an_attachment_that_exists_until_the_sound_ends(tmp_path, fps):
    clip = drawn(babble(2), fps=fps)
    keys = merge(tmp_path, [clip])["animations"]["line"]["slots"]["Mouth"]["attachment"]
    expected = ["mouth_" + shape.translate(str.maketrans("GHX", "ACA")).lower() for shape in frames(clip.cues, fps)]
    assert [[key["name"] for key in keys if key["time"] <= at / fps][-1] for at in range(len(expected))] == expected
    assert keys[-1]["time"] == pytest.approx(clip.timeline.duration, abs=1e-3)


def test_all_else_in_the_skeleton_is_kept(tmp_path):
    merged = merge(tmp_path, [drawn()])
    del merged["animations"]["line"]["slots"]
    assert merged == SKELETON


def test_each_line_plays_its_sound_under_any_name(tmp_path):
    odd = 'a "b". 猫'
    merged = merge(
        tmp_path, [drawn(name="hello", audio=Path("hello.wav")), drawn(name=odd, audio=Path("greeting.wav"))]
    )
    played = [merged["events"][merged["animations"][name]["events"][0]["name"]]["audio"] for name in ("hello", odd)]
    assert played == ["voice/hello.ogg", "greeting.wav"]


def test_the_voice_is_not_muted(tmp_path):
    merged = merge(tmp_path, [drawn(name="new", audio=Path("new.wav"))])
    assert merged["events"]["new"]["volume"] == merged["animations"]["new"]["events"][0]["volume"] == 1
    quiet = SKELETON | {"events": {"soft": {"audio": "new.ogg", "volume": 0.4}}}
    merged = merge(tmp_path, [drawn(name="other", audio=Path("new.wav"))], quiet)
    assert merged["animations"]["other"]["events"] == [{"time": 0, "name": "soft", "volume": 0.4, "balance": 0}]


def test_spine_3_7_and_another_naming_work_too(tmp_path):
    old = SKELETON | {"skins": {"default": {"Mouth": MOUTHS}}}
    assert names(merge(tmp_path, [drawn(MAMA, PRESTON_BLAIR)], old)) == [f"mouth_{shape}" for shape in "adcafaa"]


def test_an_attachment_that_one_skin_lacks_is_not_used(tmp_path):
    partial = {name: {} for name in MOUTHS if name != "mouth_d"}
    skins = [{"name": name, "attachments": {"Mouth": mouths}} for name, mouths in (("a", MOUTHS), ("b", partial))]
    assert set(names(merge(tmp_path, [drawn()], SKELETON | {"skins": skins}))) == {"mouth_a", "mouth_c", "mouth_f"}


def test_the_slot_is_asked_for_when_two_could_be_the_mouth(tmp_path):
    two = deepcopy(SKELETON)
    two["slots"].append({"name": "mouth side"})
    two["skins"][0]["attachments"]["mouth side"] = MOUTHS
    with pytest.raises(LipwrightError, match="--slot: Mouth, mouth side"):
        merge(tmp_path, [drawn()], two)
    assert names(merge(tmp_path, [drawn()], two, slot="mouth"))


@pytest.mark.parametrize(
    ("skeleton", "options", "cause"),
    [
        (SKELETON, {"slot": "lips"}, "no slot 'lips'"),
        (SKELETON | {"skins": [{"name": "default", "attachments": {"Mouth": {"grin": {}}}}]}, {}, "it has grin"),
        (SKELETON | {"animations": []}, {}, "not a Spine skeleton"),
        ([1], {}, "not a Spine skeleton"),
    ],
)
def test_a_skeleton_that_would_not_talk_is_refused(tmp_path, skeleton, options, cause):
    with pytest.raises(LipwrightError, match=cause):
        merge(tmp_path, [drawn()], skeleton, **options)


def test_the_users_skeleton_and_other_lines_are_never_overwritten(tmp_path):
    with pytest.raises(LipwrightError, match="Rename one"):
        merge(tmp_path, [drawn(), drawn()])
    for into in (None, tmp_path / "hero.json"):
        with pytest.raises(LipwrightError):
            drawn().save(tmp_path / "hero.json", "spine", Options(into=into))
    assert json.loads((tmp_path / "hero.json").read_bytes()) == SKELETON
