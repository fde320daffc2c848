"""Roles by name, and whether the mesh bears them out."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from lipwright.heads.body import Body
from lipwright.model.head import Head
from lipwright.model.rig import RESTS_OPEN_MM
from lipwright.rigs.conventions import VOWELS, choose_speech
from lipwright.rigs.roles import Cast, find_roles
from lipwright.rigs.solving.measures import Effect, effect_of, rest_gap
from lipwright.rigs.solving.survey import Survey, shapes_of

_MOUTH = ("jaw", "mouth", "lips", "viseme_", "phone_", "V_")
# What a shape must do to deserve its name. The margins allow for every style of face.
_PROOFS: dict[str, Callable[[Effect], bool]] = {
    **dict.fromkeys(("jawOpen", "mouthOpen", "mouthLarge", "viseme_aa", "aa_02"), lambda e: e.gap > 1),
    **dict.fromkeys(("viseme_PP", "p_b_m_21", "V_Explosive"), lambda e: e.gap < 3),
    **dict.fromkeys(("mouthPucker", "V_Tight_O"), lambda e: e.width < -1 or e.forward > 1),
    "mouthClose": lambda e: e.gap < -0.5,
    "mouthFunnel": lambda e: e.width < 3 and e.forward > -2,
    "mouthSmile": lambda e: e.width > -1 or e.corners > 1,
    "mouthStretch": lambda e: e.width > -1,
    "mouthLowerDown": lambda e: e.side_gap > -0.5,
    "mouthUpperUp": lambda e: e.side_gap > -0.5,
    "eyeBlink": lambda e: e.size < 0.5 * e.elsewhere + 1,
}
_WEAK_MM = 5.0  # a shape that opens less than this is no "ah" if another opens far more
_SHUFFLED = 0.3  # the part of the names that must be wrong before none is believed


def shows(body: Body, name: str) -> bool:
    """Whether a shape or an expression changes anything. Without geometry, a shape is taken at its word."""
    head = body.head
    if (rules := head.rules.get(name)) and (rules.textures or rules.colours):
        return True
    if not body.surfaces:
        return bool(head.expressions.get(name, True)) or any(name in node.shapes for node in head.nodes)
    return len(body.shape(name).vertices) > 0


def shape_roles(body: Body) -> dict[str, str]:
    """The role that its name gives each shape that works. A VRM's players expect it to speak by its expressions."""
    head = body.head
    meshes = dict.fromkeys(node.shapes for node in head.nodes)
    shapes = _working(body, meshes)
    expressions = _working(body, [tuple(head.expressions)])
    if not choose_speech(Cast(expressions)):
        speaking = {name: role for name, role in shapes.items() if role not in expressions.values()}
        return expressions | {name: role for name, role in speaking.items() if name not in head.expressions}
    if exclusive_of(head, expressions):
        return expressions
    # Many avatars have shapes for the consonants too, which no expression reaches.
    others = {*expressions.values(), "viseme_sil", *(f"viseme_{vowel}" for vowel in VOWELS)}
    consonants = {name: role for name, role in shapes.items() if role.startswith("viseme_") and role not in others}
    return expressions | {name: role for name, role in consonants.items() if name not in head.expressions}


def exclusive_of(head: Head, roles: Mapping[str, str]) -> tuple[str, ...]:
    """A VRM's visemes, if they cannot be blended: half of a shift in a texture shows two halves of pictures."""
    visemes = tuple(name for name, role in roles.items() if role.startswith("viseme_") and name in head.rules)
    return visemes if any(head.rules[name].binary or head.rules[name].textures for name in visemes) else ()


def checked(survey: Survey, roles: Mapping[str, str]) -> tuple[dict[str, str], tuple[str, ...]]:
    """The roles that the mesh bears out, and the controls that do something else than their names say."""
    painted = {name for name, rules in survey.body.head.rules.items() if rules.textures or rules.colours}
    measurable = {name: role for name, role in roles.items() if name not in painted}
    cast, wrong, idle, tried = Cast(measurable), list[str](), list[str](), 0
    for role in (role for role in _PROOFS if cast[role]):
        effect = effect_of(survey, survey.mixed(dict.fromkeys(cast[role], 1.0)))
        tried += 1
        if effect.size < 0.5 and effect.elsewhere < 3:  # a name is not wrong for a shape that does next to nothing
            idle += cast[role] * (not _PROOFS[role](effect))
        elif not _PROOFS[role](effect) or (role.startswith(_MOUTH) and effect.elsewhere > 3 * effect.size + 3):
            wrong += cast[role]
    for role in (role for role in ("jawOpen", "viseme_aa") if cast[role] and rest_gap(survey) < RESTS_OPEN_MM):
        opened = effect_of(survey, survey.mixed(dict.fromkeys(cast[role], 1.0))).gap
        others = (effect_of(survey, survey.morph(name)) for name in shapes_of(survey.body.head))
        if 1 < opened < _WEAK_MM and any(e.gap > 4 * opened and e.elsewhere < 0.3 * e.gap for e in others):
            wrong += cast[role]
    oo, ee = (effect_of(survey, survey.mixed(dict.fromkeys(cast[f"viseme_{vowel}"], 1.0))) for vowel in "UI")
    if oo.width - oo.forward > ee.width - ee.forward + 5:  # every vowel may be wide on a cartoon, but not in this order
        wrong += [*cast["viseme_U"] * (oo.width > 2), *cast["viseme_I"] * (ee.width < -2)]
    if len({roles[name].removesuffix("Left").removesuffix("Right") for name in wrong}) > max(_SHUFFLED * tried, 1):
        return {}, tuple(dict.fromkeys(wrong))
    return {name: role for name, role in roles.items() if name not in (*wrong, *idle)}, tuple(dict.fromkeys(wrong))


def _working(body: Body, groups: Iterable[Sequence[str]]) -> dict[str, str]:
    """A set of names is recognised with its empty members. Then a working shape may take an empty one's role."""
    groups = list(groups)
    roles = {name: role for name, role in find_roles(groups).items() if shows(body, name)}
    spare = find_roles([name for name in group if shows(body, name)] for group in groups)
    taken = set(roles.values())
    return {name: role for name, role in spare.items() if role not in taken} | roles
