# shellcheck shell=bash
# The one list of Debian packages, and how to install those that are missing.
# tools/quickstart and tools/check source this file.

# Each line: who needs it (build, test, lint or the slow checks), the package, and a test for its presence.
packages() {
    cat <<'LIST'
build gcc              has_command cc
build libc6-dev        has_header stdio.h
build g++              links -lstdc++
build cmake            has_command cmake
build make             has_command make
build libyaml-dev      has_header yaml.h
build libyajl-dev      has_header yajl/yajl_parse.h
build libgraphviz-dev  has_header graphviz/cgraph.h
build graphviz         has_command dot
build libcadical-dev   has_header ccadical.h
build zlib1g-dev       has_header zlib.h
build liblzma-dev      has_header lzma.h
build libedit-dev      has_header histedit.h
build clang            has_command clang
build llvm-dev         has_llvm_header llvm-c/Core.h
build libclang-dev     has_llvm_header clang-c/Index.h
test  gcc              has_command gcc
test  libcmocka-dev    has_header cmocka.h
test  python3          has_command python3
test  python3-venv     has_python_module ensurepip
test  python3-numpy    has_python_module numpy
test  python3-pandas   has_python_module pandas
test  python3-networkx has_python_module networkx
test  python3-nbclient has_python_module nbclient
test  python3-ipykernel has_python_module ipykernel
test  pkg-config       has_command pkg-config
test  dpkg-dev         has_command dpkg-shlibdeps
test  file             has_command file
test  zsh              has_command zsh
test  groff-base       has_command groff
test  git              has_command git
test  parallel         has_gnu_parallel
test  csmith           has_command csmith
test  libcsmith-dev    test -f /usr/include/csmith/csmith.h
test  chromium         has_command chromium
lint  clang-format     has_command clang-format
lint  shellcheck       has_command shellcheck
lint  flake8           has_command flake8
lint  mypy             has_command mypy
lint  eslint           has_command eslint
lint  node-typescript  has_command tsc
slow  clang-tidy       has_command clang-tidy
slow  libclang-rt-dev  clang_can_sanitize
slow  firefox-esr      has_firefox
LIST
}

has_command() { command -v "$1"; }
has_header() { echo "#include <$1>" | cc -E -x c -; }
has_llvm_header() { [[ -f $(llvm-config --includedir)/$1 ]]; }
has_python_module() { /usr/bin/python3 -c "import importlib.util as u; exit(not u.find_spec('$1'))"; }
has_firefox() { has_command firefox-esr || has_command firefox; }
has_gnu_parallel() { parallel --version | grep GNU; }
links() { echo 'int main(void) { return 0; }' | "${compiler:-cc}" -x c - -o /dev/null "$@"; }
clang_can_sanitize() { compiler=clang links -fsanitize=address,undefined; }

missing_packages() {
    local group package probe
    packages | while read -r group package probe; do
        # shellcheck disable=SC2086 # the probe is a function and its argument
        if [[ " $* " == *" $group "* ]] && ! $probe </dev/null >/dev/null 2>&1; then
            echo "$package"
        fi
    done | sort -u
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    printf '%s\n' "$output" >&2
    return 1
}

# install_packages GROUP...
install_packages() {
    local missing as_root=()
    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]})) || return 0
    if ! has_command apt-get >/dev/null; then
        echo "This system has no apt. Install its equivalents of these Debian packages:" >&2
        echo "    ${missing[*]}" >&2
        return 1
    fi
    if ((EUID != 0)); then
        if ! has_command sudo >/dev/null; then
            echo "Some packages are missing, and there is no sudo. As root, run:" >&2
            echo "    apt-get install ${missing[*]}" >&2
            return 1
        fi
        as_root=(sudo)
    fi
    echo "Installing with apt: ${missing[*]}"
    # One unreachable source must not stop packages that the others have.
    "${as_root[@]}" apt-get update -qq || true
    quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}"
}
