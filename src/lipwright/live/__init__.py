"""A face that follows speech as it comes. Nothing here loads PyAV unless it is handed an audio file."""

from lipwright.live.frames import Frame, Frames
from lipwright.live.gate import MICROPHONE_GATE
from lipwright.live.speaker import Speaker
from lipwright.live.stream import Live, step_together

__all__ = ["MICROPHONE_GATE", "Frame", "Frames", "Live", "Speaker", "step_together"]
