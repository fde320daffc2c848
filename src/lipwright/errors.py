"""The one error that Lipwright raises for input that it cannot use."""


class LipwrightError(Exception):
    """Its message names the file, the cause and the remedy, and is fit to show to a user as it is."""
