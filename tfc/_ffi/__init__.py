"""Checked conversions between Python and C, over ctypes, for the generated tfc.capi."""
