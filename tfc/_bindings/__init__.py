"""Owners of the objects of the C API. They see only the public headers, through the generated libtfc.pxd."""
