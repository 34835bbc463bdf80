#!/usr/bin/env bash
# Uses vliwkit from outside its checkout: installed, from its Debian package, and fetched by CMake.
# usage: tests/install/run.sh BUILD_FOLDER
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
build=$(cd "$1" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$root"/tests/install/CMakeLists.txt "$root"/tools/examples/example.c .
cat >squares.c <<'C'
#include <string.h>
int squares(int n, int x[n]) {
    memset(x, 0, n * sizeof *x);
    for (int i = 0; i < n; i++) x[i] += i * i;
    return x[n - 1];
}
C

# expect TEXT COMMAND...
expect() {
    local output
    output=$("${@:2}")
    if [[ $output != *"$1"* ]]; then
        printf 'expected "%s" from %s, got:\n%s\n' "$1" "${*:2}" "$output" >&2
        return 1
    fi
}

# complete_in_bash PREFIX WORD...: what Tab offers for the last word.
complete_in_bash() {
    # shellcheck disable=SC2016 # the inner shell expands these
    bash -c 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _vliw; echo "${COMPREPLY[*]}"' \
        "$1/share/bash-completion/completions/vliw" "${@:2}"
}

complete_in_zsh() {
    # shellcheck disable=SC2016
    zsh -fc 'compadd() { echo "$@"; }; _files() { :; }; words=("$@") CURRENT=$# file=$0
             () { source $file; }' "$1/share/zsh/vendor-completions/_vliw" "${@:2}"
}

use_installation() {
    local prefix=$1 library flags
    library=$(dirname "$(find "$prefix" -name libvliw.so.1)")
    expect "optimal" "$prefix/bin/vliw" run expression
    expect "cached=5" "$prefix/bin/vliw" sweep eytzinger cached=4..6
    "$prefix/bin/vliw" dot expression -o expression.svg
    expect "<svg" cat expression.svg
    expect '"returned": 9801' "$prefix/bin/vliw" run squares.c -p n=100 --json
    expect "vliw.h" ls "$prefix/include"
    [[ -z $(nm -D --defined-only "$library/libvliw.so" | awk '$3 !~ /^vliw_/') ]]

    read -ra flags < <(PKG_CONFIG_PATH=$library/pkgconfig pkg-config --cflags --libs vliwkit)
    cc example.c "${flags[@]}" -o example
    LD_LIBRARY_PATH=$library expect "y = 51" ./example
    rm -rf found
    cmake -B found -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
    cmake --build found >/dev/null
    expect "y = 51" found/example

    expect "vliw sweep" groff -man -Tascii -P-cbou -ww "$prefix/share/man/man1/vliw.1"
    expect "exact" complete_in_bash "$prefix" vliw run add --scheduler ex
    expect "eytzinger" complete_in_bash "$prefix" vliw run ey
    expect "occupancy" complete_in_zsh "$prefix" vliw gpu ''
    expect "takehome" complete_in_zsh "$prefix" vliw run add -m ''
}

echo "cmake --install"
cmake --install "$build" --prefix "$work/prefix" >/dev/null
use_installation "$work/prefix"

echo "the Debian package"
cpack --config "$build/CPackConfig.cmake" -B package >/dev/null
for dependency in libyaml libyajl libcgraph libedit libstdc++ graphviz; do
    expect "$dependency" dpkg-deb --field package/*.deb Depends
done
expect "clang" dpkg-deb --field package/*.deb Recommends
[[ $(dpkg-deb --field package/*.deb Depends) != *@(llvm|clang)* ]]
dpkg-deb --extract package/*.deb unpacked
use_installation "$work/unpacked/usr"

echo "FetchContent, without LLVM"
mkdir repository
cp -r "$root"/{CMakeLists.txt,sim,sched,tools,kernels,configs} repository
git -C repository init -q -b main
git -C repository add .
git -C repository -c user.name=test -c user.email=test@example.invalid commit -qm "A copy"
cmake -B fetched -DREPOSITORY="file://$work/repository" -DVLIW_LLVM_CONFIG=false &>/dev/null
cmake --build fetched --target example vliw --parallel "$(nproc)" >/dev/null
expect "y = 51" fetched/example
if "$(find fetched -type f -name vliw)" run squares.c -p n=100 2>refusal; then
    exit 1
fi
expect "libclang-dev" cat refusal
