"""A face that follows speech as it comes. Nothing here loads PyAV unless it is handed an audio file."""

from lipwright.live.puppet import Frame
from lipwright.live.speaker import Speaker
from lipwright.live.stream import Live

__all__ = ["Frame", "Live", "Speaker"]
