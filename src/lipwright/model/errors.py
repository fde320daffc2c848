"""The one error that Lipwright raises for input that it cannot use."""

from numbers import Real


class LipwrightError(Exception):
    """Its message names the file, the cause and the remedy, and is fit to show to a user as it is."""


def check_range(name: str, value: object, low: float, high: float, *, whole: bool = False) -> None:
    number = isinstance(value, Real) and not isinstance(value, bool)
    if not (number and low <= value <= high) or (whole and value % 1):  # type: ignore[operator]
        kind = "whole number" if whole else "number"
        raise LipwrightError(f"{name} is {value!r:.40}. Give a {kind} from {low:,} to {high:,}.")
