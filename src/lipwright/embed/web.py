"""The ES module and its WebAssembly."""

from urllib.parse import quote

from lipwright.embed.sources import host_files
from lipwright.live.runtime import built
from lipwright.model.rig import Rig
from lipwright.motion.style import Style


def files(name: str, rig: Rig, style: Style) -> dict[str, bytes]:
    module = host_files("web")
    # Quoted for a URL, a name holds nothing that could end the string or the script that it stands in.
    example = module["example.html"].replace(b"NAME.lipface", f"{quote(name, safe='')}.lipface".encode())
    return module | {"example.html": example, "lipwright.wasm": built("lipwright.wasm")}
