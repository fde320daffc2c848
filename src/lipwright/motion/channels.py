"""The channels of a performance, and what each sound asks of the mouth."""

import numpy as np

from lipwright.phones import PHONES

# `funnel` flares the lips, `part` draws them off the teeth, and the tongue's three are its tip, its back and "th".
ARTICULATORS = ("jaw", "round", "funnel", "spread", "part", "tongue_up", "tongue_back", "tongue_out")
CONTACTS = ("close", "bite")  # lip on lip, and lip on teeth
SIZES = ("small", "medium", "large")  # the opening once more, as a crossfade through three mouths
LOOKS = tuple(f"phone_{phone}" for phone in PHONES)  # for faces that have a whole shape for each sound
LIFE = ("blink", "look_left", "look_right", "look_up", "look_down", "brows", "nod")
# `jaw_shut` is the jaw lowered behind shut lips. `envelope` is 1 through speech and fades slowly around it.
MOUTH = (*ARTICULATORS, *LOOKS, *CONTACTS, "jaw_shut", *SIZES)
CHANNELS = (*MOUTH, "envelope", *LIFE)
COLUMN = {name: index for index, name in enumerate(CHANNELS)}

# A row gives each articulator's target, then the dominance over the jaw and over the lips, then how much of the
# sound's own shape a face of visemes shows. The order of the targets follows the vowel chart and the places of
# articulation; the values are tuned by eye.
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
EY        .6   0     0      .65    .55   0    0     0      1    .9     1
AX        .42  0     0      .05    .2    0    0     0      .6   .3     .6
IH        .42  0     0      .5     .5    0    0     0      .8   .6     .85
IY        .28  0     0      1      .7    0    0     0      1    1      1
Y         .24  0     .1     .5     .55   0    .3    0      .8   .4     .7
AO        .75  .45   .6     0      0     0    .3    0      1    1.4    1
OY        .62  .55   .6     0      0     0    .3    0      1    1.4    1
OW        .55  .65   .55    0      0     0    .3    0      1    1.6    .95
OE        .42  .65   .6     0      0     0    0     0      1    1.6    .8
UH        .34  .55   .4     0      0     0    .4    0      .9   1.2    .75
UW        .2   .95   .35    0      0     0    .5    0      1    2      1
UE        .18  1     .4     0      0     0    0     0      1    2      1
W         .12  1     .25    0      0     0    .5    0      1.6  3      1
ER        .3   .3    .45    0      .2    .4   .2    0      1    1      1
R         .24  .42   .45    0      .15   .5   .2    0      .8   1.1    .9
L         .42  0     0      .1     .3    1    0     0      .5   .2     1
N         .24  0     0      .2     .4    1    0     0      .8   .15    .8
T         .16  0     0      .25    .55   1    0     0      1.1  .15    .9
D         .2   0     0      .2     .5    1    0     0      1    .15    .9
DX        .32  0     0      .15    .4    .8   0     0      .5   .1     .7
K         .34  0     0      .15    .35   0    1     0      .45  .1     .8
G         .34  0     0      .15    .35   0    1     0      .45  .1     .8
NG        .34  0     0      .15    .35   0    1     0      .4   .1     .7
HH        .5   0     0      .1     .25   0    0     0      .12  .05    .6
S         .05  0     0      .45    .8    .6   0     0      2.2  .3     1
Z         .06  0     0      .4     .75   .6   0     0      2    .3     1
SH        .08  .25   .8     0      .7    .5   0     0      2    1.5    1
ZH        .08  .25   .8     0      .7    .5   0     0      2    1.5    1
CH        .08  .2    .75    0      .7    .8   0     0      2    1.4    1
JH        .08  .2    .75    0      .7    .8   0     0      2    1.4    1
TH        .3   0     0      .15    .5    .2   0     1      1.4  .3     1
DH        .3   0     0      .15    .45   .2   0     .8     1    .25    .85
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
