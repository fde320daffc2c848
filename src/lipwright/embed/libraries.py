"""The native libraries, as engines want them."""

import struct
from collections.abc import Sequence

from lipwright.live.runtime import LIBRARIES, built

_PAGE_BITS = 14  # Apple's processors have pages of 16 KB


def libraries() -> dict[str, tuple[str, bytes]]:
    """Each platform's file name and library. Games for macOS are universal, so that platform has one for both."""
    each = {platform: (path.rpartition("/")[2], built(path)) for platform, path in LIBRARIES.items()}
    (name, intel), (_, arm) = each.pop("macos-x86_64"), each.pop("macos-arm64")
    return each | {"macos": (name, universal([intel, arm]))}


def universal(parts: Sequence[bytes]) -> bytes:
    """Mach-O files in one, as Apple's `lipo` joins them: a table, and then each file from the start of a page."""
    table, body = struct.pack(">II", 0xCAFEBABE, len(parts)), b""
    for part in parts:
        body += bytes(-len(body) % (1 << _PAGE_BITS))
        processor = struct.unpack_from("<II", part, 4)
        table += struct.pack(">5I", *processor, (1 << _PAGE_BITS) + len(body), len(part), _PAGE_BITS)
        body += part
    return table.ljust(1 << _PAGE_BITS, b"\0") + body
