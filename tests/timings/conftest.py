import pytest

from lipwright.formats.timings import read_timing

# "Hasta la vista, baby" as BaldiSync aligned it, from Dave Merrill's page on lip sync for Facade.
HASTA = (
    "0 10 .pau, 10 140 .pau, 140 170 h, 170 260 @, 260 310 s, 310 320 tc, 320 370 th, 370 390 &, 390 510 .pau, "
    "510 620 l, 620 630 A, 630 670 .pau, 670 740 v, 740 860 I, 860 980 s, 980 1020 tc, 1020 1080 th, 1080 1120 ^, "
    "1120 1630 .pau, 1630 1640 bc, 1640 1650 b, 1650 1840 ei, 1840 1900 bc, 1900 1910 b, 1910 2050 i:, 2050 2507 .pau"
)


@pytest.fixture
def read(tmp_path):
    """Read text as a file whose name says nothing of its format."""

    def read(text, *, encoding="utf-8", audio=None):
        path = tmp_path / "timing.dat"
        path.write_bytes(text.encode(encoding))
        return read_timing(path, audio=audio)

    return read


@pytest.fixture
def hasta(read):
    return read("MillisecondsPerFrame: 1.0\nEND OF HEADER\n" + HASTA.replace(", ", "\n"))
