"""The commands of `tfc`."""
