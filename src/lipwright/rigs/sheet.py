"""A picture of a head saying each sound, by which a person can check its rig."""

import io

from PIL import Image, ImageDraw, ImageFont
from PIL.PngImagePlugin import PngInfo

from lipwright import heads
from lipwright.heads.body import Body, blend, read_body
from lipwright.heads.lips import HUMAN_WIDTH
from lipwright.heads.raster import Viewpoint, draw
from lipwright.heads.transforms import as_transform
from lipwright.model.arrays import Floats
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import VISEMES
from lipwright.model.rig import Rig
from lipwright.model.skeleton import pose_joints
from lipwright.rigs.face import vector, viseme_weights

SOFTWARE = "Lipwright's sheet of sounds"
SOUNDS = {
    "sil": "silence", "PP": "p b m", "FF": "f v", "TH": "th", "DD": "t d", "kk": "k g", "CH": "sh ch", "SS": "s z",
    "nn": "l n", "RR": "r", "aa": "ah", "E": "eh", "I": "ee", "O": "oh", "U": "oo",
}  # fmt: skip
_COLUMNS, PIXELS, _SAMPLES = 4, 240, 2  # each picture is drawn larger and then shrunk, which smooths its edges
_SPAN = 3.6  # mouth widths


def sheet(rig: Rig) -> bytes:
    """A PNG file with a picture for each viseme, and one of a blink."""
    if not rig.head:
        raise LipwrightError(f"{rig.name} has no mesh to draw. Give a head, or a rig file whose base is one.")
    body, appearances = read_body(rig.head), heads.read_appearances(rig.head)
    if not (frame := rig.frame):
        raise LipwrightError(f"{rig.head.path} has no mesh to draw. Export the character with its meshes.")
    span = _SPAN * rig.lips.scale * HUMAN_WIDTH if rig.lips else 1.2 * frame.height
    viewpoint = Viewpoint(frame.mouth + 0.18 * span * frame.axes[1], frame.axes, span, PIXELS * _SAMPLES)
    weights = viseme_weights(rig)
    poses = {f"{SOUNDS[viseme]} ({viseme})": row for viseme, row in zip(VISEMES, weights, strict=True)}
    if blink := rig.drives.get("blink"):
        poses["blink"] = weights[0] + vector(rig, blink)
    page = Image.new("RGB", (_COLUMNS * PIXELS, -(-len(poses) // _COLUMNS) * PIXELS))
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(16)
    for index, (label, row) in enumerate(poses.items()):
        x, y = index % _COLUMNS * PIXELS, index // _COLUMNS * PIXELS
        page.paste(draw(body, appearances, posed(body, rig, row), viewpoint).reduce(_SAMPLES), (x, y))
        pen.text((x + 6, y + PIXELS - 24), label, "white", font, stroke_width=2, stroke_fill="black")
    page.save(file := io.BytesIO(), "PNG", pnginfo=_mark())
    return file.getvalue()


def posed(body: Body, rig: Rig, weights: Floats) -> Floats:
    """Where the vertices are under one frame's weights."""
    shapes = zip(rig.controls, weights.tolist(), strict=True)
    parts = [(body.shape(name), weight) for name, weight in shapes if weight and name not in rig.bone_poses]
    (rotations,), (translations,) = pose_joints(rig, weights[None])
    places = {
        joint.node: as_transform(translation, rotation, body.place(joint.node).scale)
        for joint, rotation, translation in zip(rig.joints.values(), rotations, translations, strict=True)
        if joint.node is not None
    }
    parts += [(body.skinned(places), 1.0)] if places else []
    return body.positions + blend(parts).spread(len(body.positions))


def _mark() -> PngInfo:
    """By which a later sheet may replace this one."""
    info = PngInfo()
    info.add_text("Software", SOFTWARE)
    return info
