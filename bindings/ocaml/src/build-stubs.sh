#!/bin/sh
# Compiles the C files here, and joins them with library.a for native code and for bytecode.
# Usage: build-stubs.sh COMPILER [FLAG...]
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for file in *.c; do
    "$@" @c_flags -c "$file" -o "$work/heapwalk_${file%.c}.o"
done
"$@" -shared -o dllheapwalk_stubs.so "$work"/*.o library.a -Wl,--gc-sections,--exclude-libs,ALL @link_flags
cat library.a >libheapwalk_stubs.a
ar rs libheapwalk_stubs.a "$work"/*.o
