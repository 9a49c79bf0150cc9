#!/bin/sh
# Builds the sdist into this folder, and from it the wheel, which proves that the sdist is complete.
# Needs `pip install build`. Arguments go to `python -m build`.
set -eu
wheels=$(dirname "$0")
exec python3 -m build --outdir "$wheels" "$@" "$wheels/.."
