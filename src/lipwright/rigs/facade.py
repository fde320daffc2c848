"""The 21 lip-sync parameters of Facade, Stanford's parametric face, in its own units."""

from lipwright.model.rig import Rig

# In the order of a .lips frame, at the values that Facade's published sample has in silence.
REST = {
    "p4": -0.5, "p14": 0.0, "p15": 0.0, "p16": 0.00670219, "p17": 0.0, "p63": 0.0, "p64": 0.0288841, "p65": 0.0,
    "l66": 0.0, "r66": 0.0, "p67": 0.0229465, "p68": 0.0, "p70": 0.0233635, "p71": 0.0, "p72": 0.0, "p73": 0.0,
    "p74": -0.0267606, "p75": 0.020504, "p76": -0.0372015, "p77": -0.0345186, "p78": -0.00849802,
}  # fmt: skip
# From Facade's parameter chart: the jaw in degrees, the lips' thickness, and the "o" of the upper and the lower lip.
_KNOWN = {"p4": (-0.5, 25.0), "p15": (-0.04, 0.09), "p72": (-0.2, 0.2), "p73": (-0.2, 0.2)}

RIG = Rig(
    name="facade",
    convention="Facade's lip-sync parameters",
    controls=tuple(REST),
    rest=REST,
    bounds=dict.fromkeys(REST, (-1.0, 1.0)) | _KNOWN,
    # Estimates within the chart's ranges, never seen on Facade's face.
    drives={
        "jaw": {"p4": 11.0},
        "round": {"p15": 0.03, "p72": 0.12, "p73": 0.12},
        "funnel": {"p15": 0.02, "p72": 0.06, "p73": 0.06},
        "spread": {"p15": -0.015},
        "close": {"p15": -0.02},
        "bite": {"p15": -0.02, "p73": -0.1},
    },
)
