#!/bin/bash
# Usage: repair.sh WHEEL OUTPUT_FOLDER [LICENCES_FOLDER]
# Makes a manylinux wheel of WHEEL, with all that tfc/lib/ needs inside that folder, and checks it.
# The licences of the image libraries are by default those of the system's packages.
set -euo pipefail
wheel=$1 output=$2
work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT

fail() {
  echo "repair.sh: $*" >&2
  exit 1
}

# Debian and Red Hat keep licences in different places.
copy_system_licence() {
  local name=$1 files
  mapfile -t files < <(compgen -G "/usr/share/doc/$name*/copyright"; compgen -G "/usr/share/licenses/$name*/*")
  ((${#files[@]})) || fail "found no licence of $name in /usr/share/doc or /usr/share/licenses"
  mkdir --parents "$lib/tfc-licenses/$name"
  for file in "${files[@]}"; do
    cp "$file" "$lib/tfc-licenses/$name"
  done
}

python3 -m wheel unpack --dest "$work/unpacked" "$wheel"
lib=$(echo "$work"/unpacked/*/tfc/lib)
for codec in jpeg png; do
  [[ -f $lib/libtfc_$codec.so ]] || fail "the wheel has no $codec codec: install the headers of lib$codec"
done
if (($# > 2)); then
  cp --recursive "$3" "$lib/tfc-licenses"
else
  copy_system_licence libjpeg
  copy_system_licence libpng
fi
python3 -m wheel pack --dest-dir "$work" "$work"/unpacked/*

# auditwheel appends this to the package's name, so the libraries that it copies land in tfc/lib/.
auditwheel repair --lib-sdir /lib --wheel-dir "$work/repaired" "$work"/*.whl
repaired=$(echo "$work"/repaired/*.whl)
abi3audit --strict --summary "$repaired"

# The manylinux policy allows libgcc_s and libstdc++, which tfc promises not to need.
python3 -m wheel unpack --dest "$work/final" "$repaired"
dynamic=$(find "$work/final" -name '*.so*' -exec readelf --dynamic {} +)
if grep --extended-regexp 'NEEDED.*lib(gcc_s|stdc)|R(UN)?PATH.*(\[|:)[^$ ]' <<< "$dynamic"; then
  fail "a library needs the compiler's runtime, or a folder of this machine"
fi
size=$(stat --format=%s "$repaired")
((size < 10000000)) || fail "the wheel has $size bytes, and must stay under 10 MB"
mv --verbose "$repaired" "$output"
