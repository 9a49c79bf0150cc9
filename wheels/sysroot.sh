#!/bin/bash
# Usage: sysroot.sh FOLDER
# Installs glibc 2.17 and static image libraries from conda-forge into the new FOLDER, an absolute path, and writes:
#   FOLDER/cc        the system's compiler, set to build against them
#   FOLDER/licenses  the image libraries' licences
set -euo pipefail
folder=$1
machine=$(uname --machine)

# The override selects builds that glibc 2.17 can run. Later packages of libjpeg-turbo have no static library.
# libstdcxx is for NumPy, when test.sh runs it on this glibc.
CONDA_OVERRIDE_GLIBC=2.17 micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge \
  "sysroot_linux-${machine/x86_64/64}=2.17" "libjpeg-turbo=3.1" libpng zlib libstdcxx

sysroot=$folder/$machine-conda-linux-gnu/sysroot
cp "$folder"/lib/lib{jpeg,png,z}.a "$sysroot/usr/lib64"
cp "$folder"/include/{j,png}*.h "$sysroot/usr/include"

# -B puts the sysroot's start files and libraries before the system's. Debian's Python.h needs /usr/include.
printf '#!/bin/bash\nexec %s --sysroot=%q -B%q -idirafter /usr/include "$@"\n' \
  "${CC:-cc}" "$sysroot" "$sysroot/usr/lib64" > "$folder/cc"
chmod +x "$folder/cc"

mkdir "$folder/licenses"
for name in libjpeg-turbo libpng zlib; do
  package=$(python3 -c 'import json, sys; print(json.load(sys.stdin)["extracted_package_dir"])' \
    < "$folder/conda-meta/$name"-[0-9]*.json)
  cp --recursive "$package/info/licenses" "$folder/licenses/$name"
done
cp "$folder/share/doc/libjpeg-turbo/README.ijg" "$folder/licenses/libjpeg-turbo"
