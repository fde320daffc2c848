"""What `preview`, `edit` and `demo` share."""

import sys
import webbrowser

from lipwright.cli.options import fps_option, language_options, rig_option, stacked

stage_options = stacked(rig_option("the bundled face"), fps_option(30), language_options)


def open_for_a_person(address: str) -> None:
    """Open the browser, unless a script is running us or there is only a text browser, which would block us."""
    if not (sys.stdout and sys.stdout.isatty()):
        return
    try:
        browser = webbrowser.get()
    except webbrowser.Error:
        return
    if browser.name not in ("www-browser", "links", "elinks", "lynx", "w3m"):
        webbrowser.open(address)
