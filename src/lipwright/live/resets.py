"""An interruption that one thread asks for and another carries out, with no lock between them."""

from itertools import count


class Resets:
    """Each request has a number of its own, so one that comes while another is being carried out is not lost."""

    def __init__(self) -> None:
        self._tickets, self._asked, self._done = count(1), 0, 0

    @property
    def is_asked(self) -> bool:
        return self._asked != self._done

    def ask(self) -> None:
        self._asked = next(self._tickets)

    def take(self) -> bool:
        """Whether one was asked for. The caller then carries it out."""
        before, self._done = self._done, self._asked
        return before != self._done
