"""From timed sounds to the motion of a face, in terms that belong to no one rig."""

from lipwright.motion.expressions import EXPRESSIONS
from lipwright.motion.style import Style

__all__ = ["EXPRESSIONS", "Style"]
