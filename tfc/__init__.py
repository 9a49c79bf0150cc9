"""The TensorFlow C API in a few megabytes."""

from pathlib import Path

__all__ = ["get_include", "get_library"]
__version__ = "0.1.0"

_PACKAGE = Path(__file__).resolve().parent


def get_include() -> str:
    """Return the folder to pass to a C compiler's -I, so that `#include <tensorflow/c/c_api.h>` finds tfc's header."""
    return str(_PACKAGE / "include")


def get_library() -> str:
    """Return the path of libtfc.so."""
    return str(_PACKAGE / "lib" / "libtfc.so")
