import ctypes

from tools.companions import build_companions
from tools.library import C_FLAGS


def test_the_codecs_build_against_the_systems_libraries(tmp_path):
    """CI builds the package's own codecs against the wheel's static libraries instead."""
    built = build_companions(["cc", "-Werror"], C_FLAGS, tmp_path)
    assert [library.name for library in built] == ["libtfc_jpeg.so", "libtfc_png.so"]
    assert all(hasattr(ctypes.CDLL(str(library)), "tfc_codec") for library in built)
