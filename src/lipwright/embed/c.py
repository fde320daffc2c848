"""The header, the libraries, and the source for platforms that link statically."""

from lipwright.embed.libraries import libraries
from lipwright.embed.sources import host_files
from lipwright.live.runtime import built
from lipwright.model.rig import Rig
from lipwright.motion.style import Style


def files(name: str, rig: Rig, style: Style) -> dict[str, bytes]:
    native = {f"lib/{platform}/{file}": content for platform, (file, content) in libraries().items()}
    return host_files("c") | native | {file: built(file) for file in ("lipwright.h", "lipwright.c")}
