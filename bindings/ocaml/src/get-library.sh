#!/bin/sh
# Finds heapwalk's C library, or else builds it. The results are the flags that it
# needs, and library.a, which is empty for an installed one.
# Usage: get-library.sh RUST_SOURCE
set -eu
source=$1

is_installed() {
    # One that lacks this function is of another release than the package.
    folder=$(pkg-config --variable=includedir heapwalk 2>/dev/null) &&
        grep -qs heapwalk_ocaml_set_names "$folder/heapwalk_packages.h"
}

build() {
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    # A source archive has the crates that it needs.
    if [ -f "$source/crates.tar" ]; then tar -xf "$source/crates.tar" -C "$work"; fi
    # Dune's copies cannot be written, and cargo trims the lock file.
    cp -RL "$source" "$work/source"
    chmod -R u+w "$work/source"
    # opam's sandbox lets nothing be written outside the package.
    { mkdir -p "${CARGO_TARGET_DIR:-.}" && test -w "${CARGO_TARGET_DIR:-.}"; } 2>/dev/null || unset CARGO_TARGET_DIR
    set -- sh "$source/bindings/c/build-bundled" "$work/source" "$work"
    # opam builds without a network, so the crates that cargo has already are tried first.
    CARGO_NET_OFFLINE=true "$@" 2>"$work/offline" || "$@" 2>"$work/log" || explain

    # Only heapwalk's own symbols stay in sight, so that a program can link other Rust libraries too.
    sed -n 's/.*extern "C" fn \(heapwalk_[a-z0-9_]*\).*/\1/p' "$source"/bindings/c/src/*.rs >"$work/exports"
    sed 's/^/-u /' "$work/exports" >"$work/wanted"
    ld -r --gc-sections --force-group-allocation --strip-debug @"$work/wanted" "$work/libheapwalk.a" -o "$work/library.o"
    objcopy --keep-global-symbols="$work/exports" --remove-section='.llvm*' "$work/library.o"
    ar rc library.a "$work/library.o"
}

explain() {
    tail -n 30 "$work/log" >&2
    if grep -q -e --offline "$work/offline"; then
        echo "cargo could not download the crates that heapwalk needs, as in opam's sandbox." >&2
        echo "Run \`cargo fetch\` in a clone of heapwalk first, or install the source archive, which has them." >&2
    fi
    exit 1
}

if is_installed; then
    pkg-config --cflags heapwalk >c_flags
    pkg-config --libs heapwalk >link_flags
    printf '!<arch>\n' >library.a
elif [ -f "$source/Cargo.toml" ]; then
    build
    echo "-I$source/bindings/c/include" >c_flags
    echo "-lpthread -ldl -lm" >link_flags
else
    echo "This copy of heapwalk's package lacks the Rust source, and pkg-config finds no C library of its version." >&2
    echo "Copy the package with \`cp -RL\`, which follows its links, or install the library with \`make install\`." >&2
    exit 1
fi
echo "($(cat link_flags))" >link_flags.sexp
