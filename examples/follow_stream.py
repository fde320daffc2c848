"""Follow a mono 16-bit WAV file as if it were a stream: python follow_stream.py RECORDING.wav"""

import sys
import wave

import lipwright

if len(sys.argv) != 2:
    sys.exit(__doc__)


def show(frames: list[lipwright.Frame]) -> None:
    """A game would set its character's blend shapes here."""
    for frame in frames:
        print(f"{frame.time:5.2f} {frame.viseme:3} {'#' * round(60 * frame.weights['jawOpen'])}")


with wave.open(sys.argv[1]) as recording:
    live = lipwright.Live(rig="arkit", sample_rate=recording.getframerate(), fps=30)
    while chunk := recording.readframes(1024):  # a speech service's chunks may have any size
        show(live.push(chunk))
show(live.flush())
