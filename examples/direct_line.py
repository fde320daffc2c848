"""Glance away on the first word, and nod on the last: python direct_line.py RECORDING "ITS WORDS" OUTPUT.csv"""

import sys
from dataclasses import replace

import lipwright

if len(sys.argv) != 4:
    sys.exit(__doc__)
recording, text, output = sys.argv[1:]

timeline = lipwright.align(recording, text=text)
if not timeline.words:
    sys.exit("Those words were not heard in the recording.")
first, last = timeline.words[0], timeline.words[-1]

directions = (
    lipwright.Direction("glance", first.start, first.start + 0.8, left=20),
    lipwright.Direction("nod", last.start, last.end, strength=1.5),
)
lipwright.bake(replace(timeline, directions=directions)).save(output)
print(f'Wrote {output}, with a glance on "{first.text}" and a nod on "{last.text}".')
