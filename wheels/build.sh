#!/bin/bash
# Builds the sdist into this folder, and from it the wheel, which proves that the sdist is complete.
# By default the wheel is for glibc 2.17, which micromamba fetches. With --system it is for this system's libraries.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$PWD/build/wheels

if [[ $* != "" && $* != --system ]]; then
  echo "usage: wheels/build.sh [--system]" >&2
  exit 2
elif [[ $* == "" ]] && ! command -v micromamba > /dev/null; then
  echo "build.sh: install micromamba to build for glibc 2.17, or give --system to build for this system's" >&2
  exit 1
fi

rm -rf "$work"
python3 -m venv "$work/venv"
source "$work/venv/bin/activate"
pip install --quiet --requirement wheels/requirements.txt

licences=()
if [[ $* != --system ]]; then
  wheels/sysroot.sh "$work/glibc-2.17"
  CC=$(printf %q "$work/glibc-2.17/cc")
  export CC
  licences=("$work/glibc-2.17/licenses")
fi

python -m build --quiet --sdist --outdir "$work"
mkdir "$work/source" "$work/repaired"
tar --extract --file "$work"/*.tar.gz --directory "$work/source" --strip-components 1
python -m build --quiet --wheel --outdir "$work" "$work/source"
wheels/repair.sh "$work"/*.whl "$work/repaired" "${licences[@]}"

rm -f wheels/tfc-*.{whl,tar.gz}
mv --verbose "$work"/*.tar.gz "$work"/repaired/*.whl wheels
