#!/bin/bash
# Usage: test.sh [PYTHON...]
# Installs this folder's wheel in a fresh virtual environment of each interpreter, and uses it with no compiler on the
# PATH. By default, micromamba fetches Python 3.11, 3.12 and 3.13, and 3.11 runs again on the build's glibc 2.17.
set -euo pipefail
wheels=$(realpath "$(dirname "$0")")
work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT

wheel=$(compgen -G "$wheels/tfc-*.whl") || {
  echo "test.sh: there is no wheel to test: run wheels/build.sh" >&2
  exit 1
}

# Makes $venv from the given interpreter. It has no pip of its own, which would take longer than the test.
create_venv() {
  venv=$(mktemp --directory --tmpdir="$work")
  "$1" -m venv --copies --without-pip "$venv"
}

pip_install() {
  python3 -m pip --python "$venv/bin/python" install --quiet --no-compile --only-binary :all: "$@"
}

check() {
  env --ignore-environment --chdir="$venv" PATH="$venv/bin" python -I "$wheels/check_installed.py"
}

check_with() {
  "$1" --version
  create_venv "$1"
  pip_install "$wheel"
  check
}

# The interpreter gets the old loader, so the whole process, and the pip that accepts the wheel, has the old glibc.
check_on_old_glibc() {
  local python=$1 build=$wheels/../build/wheels loader glibc
  loader=$(compgen -G "$build/glibc-2.17/*/sysroot/lib64/ld-2.17.so")
  create_venv "$python/bin/python"
  pip_install "numpy==1.26.*"
  "$build/venv/bin/patchelf" --set-interpreter "$loader" --force-rpath \
    --set-rpath "$(dirname "$loader"):$python/lib:$build/glibc-2.17/lib" "$venv/bin/python"
  glibc=$("$venv/bin/python" -c 'import os; print(os.confstr("CS_GNU_LIBC_VERSION"))')
  echo "$("$venv/bin/python" --version) on $glibc"
  [[ $glibc == "glibc 2.17" ]]
  pip_install --no-index "$wheel"
  check
}

for python in "$@"; do
  check_with "$python"
done
if (($# == 0)); then
  for version in 3.11 3.12 3.13; do
    CONDA_OVERRIDE_GLIBC=2.17 micromamba create --quiet --yes --prefix "$work/$version" --no-pyc \
      --override-channels --channel conda-forge "python=$version"
    check_with "$work/$version/bin/python"
  done
  check_on_old_glibc "$work/3.11"
fi
