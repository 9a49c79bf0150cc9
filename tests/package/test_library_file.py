import re
from pathlib import Path

import tfc
from support.command import output_of


def test_library_is_under_ten_megabytes():
    assert Path(tfc.get_library()).stat().st_size < 10_000_000


def test_library_needs_only_the_c_library():
    needed = re.findall(r"\(NEEDED\).*\[(.+?)\.so", output_of("readelf", "--dynamic", tfc.get_library()))
    assert "libc" in needed
    assert [name for name in needed if not re.fullmatch(r"libc|libm|libpthread|libdl|ld-linux.*", name)] == []
