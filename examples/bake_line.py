"""Bake one line: python bake_line.py RECORDING CHARACTER.glb OUTPUT.glb"""

import sys

import lipwright

if len(sys.argv) != 4:
    sys.exit(__doc__)
recording, character, output = sys.argv[1:]

try:
    clip = lipwright.bake(recording, rig=character, style=lipwright.Style(expression="smile", intensity=0.5))
    clip.save(output)
except lipwright.LipwrightError as error:
    sys.exit(str(error))

for note in clip.timeline.notes:
    print(note.message)
print(f"Wrote {output}, with {len(clip.times)} frames.")
