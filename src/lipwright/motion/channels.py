"""The channels of a performance, and what each sound asks of the mouth."""

import numpy as np

from lipwright.model.phones import PHONES

# `funnel` flares the lips, `part` draws them off the teeth, and the tongue's three are its tip, its back and "th".
ARTICULATORS = ("jaw", "round", "funnel", "spread", "part", "tongue_up", "tongue_back", "tongue_out")
CONTACTS = ("close", "bite")  # lip on lip, and lip on teeth
SIZES = ("small", "medium", "large")  # the opening once more, as a crossfade through three mouths
LOOKS = tuple(f"phone_{phone}" for phone in PHONES)  # for faces that have a whole shape for each sound
# The head's turns are signed, as `rig.HEAD_TURNS` are, and `nod` dips the head further.
HEAD = ("head_pitch", "head_yaw", "head_roll", "nod")
# Motion gives the gaze as a signed `look_left` and `look_up`. A face takes its head's turn off, then fills all five.
EYES = ("look_left", "look_right", "look_up", "look_down", "lids")
# `wide` opens the eyes. `laugh` shows that expression, `swell` adds to the gain on any, and `lean` favours the left.
LIFE = ("blink", "brows", "wide", "breath", "laugh", "swell", "lean", *HEAD, *EYES)
GAZE_DEGREES, NOD_DEGREES = 5.0, 3.0  # what a `look_` channel and `nod` mean at 1
# `jaw_shut` is the jaw lowered behind shut lips. `envelope` is 1 through speech and fades slowly around it.
MOUTH = (*ARTICULATORS, *LOOKS, *CONTACTS, "jaw_shut", *SIZES)
CHANNELS = (*MOUTH, "envelope", *LIFE)
COLUMN = {name: index for index, name in enumerate(CHANNELS)}
LOOK_COLUMNS, CONTACT_COLUMNS, SIZE_COLUMNS = (
    slice(COLUMN[group[0]], COLUMN[group[-1]] + 1) for group in (LOOKS, CONTACTS, SIZES)
)

# A row gives each articulator's target, then the dominance over the jaw and over the lips, then how much of the
# sound's own shape a face of visemes shows. The order of the targets follows the vowel chart and the places of
# articulation; the values are tuned.
_TABLE = """
          jaw  round funnel spread part  up   back  out    jaw  lips   look
SIL       0    0     0      0      0     0    0     0      0    0      0
VOC       1.15 0     0      .15    .4    0    0     0      1    1      1
AA        1    0     .05    0      .2    0    .2    0      1    .8     1
AE        .9   0     0      .5     .45   0    0     0      1    .8     .9
AY        .95  0     0      .15    .3    0    0     0      1    .8     .95
AW        .95  0     0      .2     .3    0    0     0      1    .8     .95
AH        .7   0     0      .05    .2    0    .1    0      .9   .5     .7
EH        .68  0     0      .45    .45   0    0     0      1    .8     1
EY        .68  0     0      .65    .65   0    0     0      1    .9     1
AX        .42  0     0      .05    .2    0    0     0      .6   .3     .6
IH        .45  0     0      .5     .6    0    0     0      .8   .6     .85
IY        .38  0     0      1      .85   0    0     0      1    1      1
Y         .24  0     .1     .5     .55   0    .3    0      .8   .4     .7
AO        .55  .5    .55    0      0     0    .3    0      1    1.4    1
OY        .52  .6    .55    0      0     0    .3    0      1    1.4    1
OW        .45  .7    .45    0      0     0    .3    0      1    1.6    .95
OE        .36  .7    .5     0      0     0    0     0      1    1.6    .8
UH        .26  .6    .3     0      0     0    .4    0      .9   1.2    .75
UW        .14  .95   .25    0      0     0    .5    0      1.2  2      1
UE        .14  1     .3     0      0     0    0     0      1.2  2      1
W         .02  1     .08    0      0     0    .5    0      3    3      1
ER        .28  .3    .35    0      .2    .4   .2    0      1    1      1
R         .06  .5    .2     0      .05   .5   .2    0      1.4  1.1    .9
L         .52  0     0      .1     .45   1    0     0      .5   .2     1
N         .3   0     0      .2     .5    1    0     0      .6   .15    .8
T         .28  0     0      .25    .75   1    0     0      .7   .15    .9
D         .28  0     0      .2     .7    1    0     0      .7   .15    .9
DX        .38  0     0      .15    .5    .8   0     0      .5   .1     .7
K         .42  0     0      .15    .45   0    1     0      .35  .1     .8
G         .42  0     0      .15    .45   0    1     0      .35  .1     .8
NG        .42  0     0      .15    .45   0    1     0      .35  .1     .7
HH        .55  0     0      .1     .3    0    0     0      .12  .05    .6
S         .14  0     0      .45    1     .6   0     0      1.4  .3     1
Z         .14  0     0      .4     .95   .6   0     0      1.3  .3     1
SH        .12  .25   .8     0      .7    .5   0     0      1.5  1.5    1
ZH        .12  .25   .8     0      .7    .5   0     0      1.5  1.5    1
CH        .12  .2    .75    0      .7    .8   0     0      1.5  1.4    1
JH        .12  .2    .75    0      .7    .8   0     0      1.5  1.4    1
TH        .32  0     0      .15    .55   .2   0     1      1.2  .3     1
DH        .32  0     0      .15    .5    .2   0     .8     .9   .25    .85
F         .1   0     0      .1     0     0    0     0      1.5  .4     1
V         .1   0     0      .1     0     0    0     0      1.4  .4     1
P         .12  0     0      0      0     0    0     0      1    .25    1
B         .12  0     0      0      0     0    0     0      1    .25    1
M         .14  0     0      0      0     0    0     0      .9   .25    1
"""
_ROWS = {name: values for name, *values in map(str.split, _TABLE.strip().splitlines()[1:])}
_VALUES = np.array([_ROWS[phone] for phone in PHONES], np.float32)
TARGETS = _VALUES[:, : len(ARTICULATORS)]
JAW_DOMINANCE, LIP_DOMINANCE, LOOK_AMOUNT = _VALUES[:, len(ARTICULATORS) :].T

# The sound that stands for each viseme, where only visemes are known.
PHONE_OF_VISEME = {
    "sil": "SIL", "PP": "P", "FF": "F", "TH": "TH", "DD": "T", "kk": "K", "CH": "SH", "SS": "S", "nn": "L",
    "RR": "ER", "aa": "AA", "E": "EH", "I": "IY", "O": "AO", "U": "UW",
}  # fmt: skip
