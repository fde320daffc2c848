"""Whether an audio file is all there. The decoder takes the end of a cut-off file for the end of the sound."""

import mmap
import re
import struct
import zlib
from pathlib import Path

_HEAD = 4096
# A program that streams its output cannot know its size, and writes 0 or about 2 or 4 GB.
_STREAMED = 0x7FFF_0000
_MATROSKA_SEGMENT = b"\x18\x53\x80\x67"
_ASF_PROPERTIES = b"\xa1\xdc\xab\x8c\x47\xa9\xcf\x11"
# An encoder's summary in the first frame: its flags, the count of frames and the count of bytes.
_MP3_SIZE = re.compile(rb"\0*\xff.{12,37}?(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f].{4}(.{4})", re.DOTALL)

_OGG_PAGE = struct.Struct("<5xBqIIIB")  # flags, granule position, stream, page number, checksum, segments
_OGG_LAST_PAGE = 4
_BITS_REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def stated_size(path: Path) -> int:
    """The size in bytes that the file's header gives for the whole file, or 0 if it gives none."""
    with path.open("rb") as file:
        head = file.read(_HEAD)
        tag = 0
        if head.startswith(b"ID3"):  # its size has seven bits in each byte
            tag = file.seek(10 + sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:10]))))
            head = file.read(_HEAD)

    def number(at: int, size: int) -> int:
        return int.from_bytes(head[at : at + size], "little")

    match head[:4]:
        case b"RIFF":  # WAV and AVI
            return size if (size := number(4, 4)) < _STREAMED else 0
        case b"RF64" | b"BW64":
            return size if (size := number(20, 8)) < 2**62 else 0
        case b"riff":  # Wave64
            return size if (size := number(16, 8)) < 2**62 else 0
        case b"\x30\x26\xb2\x75" if (at := head.find(_ASF_PROPERTIES)) > 0:
            is_broadcast = number(at + 88, 1) & 1
            return 0 if is_broadcast else number(at + 40, 8)
        case b"\x1a\x45\xdf\xa3" if (at := head.find(_MATROSKA_SEGMENT)) > 0:
            # The leading zeros give the number's width. All ones is the unknown size of a live recording.
            width = 9 - number(at + 4, 1).bit_length()
            unknown = 2 ** (7 * width) - 1
            size = int.from_bytes(head[at + 4 : at + 4 + width], "big") & unknown
            return 0 if size == unknown else at + 4 + width + size
        case _ if found := _MP3_SIZE.match(head):
            return tag + int.from_bytes(found[1], "big")
    return 0


def is_whole_ogg(path: Path) -> bool:
    """Whether every page is complete, unharmed and in its place. An Ogg states no size, but its pages are numbered.

    Many games' files lack the mark on their last page, so a file that ends after a whole page counts as whole.
    """
    expected: dict[int, int] = {}
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        end = 0
        while (start := content.find(b"OggS\0", end)) >= 0:  # tags and padding may lie between pages
            if (table := start + _OGG_PAGE.size) > len(content):
                return False
            flags, position, stream, number, checksum, segments = _OGG_PAGE.unpack(content[start:table])
            end = table + segments + sum(content[table : table + segments])
            if _ogg_checksum(content[start:end]) != checksum or number > expected.get(stream, number):
                return False
            if flags & _OGG_LAST_PAGE:
                expected.pop(stream, None)
            elif position > 0 or stream in expected:  # a broadcast has its headers, at 0, and then joins at any page
                expected[stream] = number + 1
    return True


def _ogg_checksum(page: bytes) -> int:
    """Ogg's CRC is zlib's with the bits in reverse order, over the page with zeros for its own checksum."""
    blanked = page[:22] + bytes(4) + page[26:]
    backwards = zlib.crc32(blanked.translate(_BITS_REVERSED), 0xFFFF_FFFF) ^ 0xFFFF_FFFF
    return int.from_bytes(backwards.to_bytes(4, "little").translate(_BITS_REVERSED), "big")
