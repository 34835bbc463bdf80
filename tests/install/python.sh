#!/usr/bin/env bash
# Installs the Python package into fresh virtual environments, from a wheel and from a git URL, and
# uses it outside the checkout. pip gets no index, so nothing is fetched.
# usage: tests/install/python.sh BUILD_FOLDER
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
build=$(cd "$1" && pwd)
python=/usr/bin/python3
[[ -x $python ]] || python=python3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH VLIW_IMPORTER LD_LIBRARY_PATH PIP_FIND_LINKS
export PIP_NO_INDEX=1 PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1

# use ENVIRONMENT: the main jobs, then the types as a user's checker sees them, then uninstalling.
use() {
    PATH=$work/$1/bin:$PATH "$1/bin/python" use_package.py
    mypy --strict --cache-dir=mypy --python-executable "$1/bin/python" use_package.py
    "$1/bin/pip" uninstall -qy vliwkit
    [[ -z $(find "$1" -iname '*vliw*' ! -type d) ]]
}
cp "$root/tests/install/use_package.py" .

echo "a wheel"
"$python" -m venv from-wheel
from-wheel/bin/pip wheel -q --no-build-isolation --config-settings "build-dir=$build" "$root"
from-wheel/bin/pip install -q vliwkit-*.whl
use from-wheel

# The repository holds what the source archive does, so this tests that too.
PYTHONPATH=$root/tools/python "$python" -Bc 'import backend; backend.build_sdist(".")'
mkdir repository
tar -xf vliwkit-*.tar.gz -C repository --strip-components=1
git -C repository init -q -b main
git -C repository add .
git -C repository -c user.name=test -c user.email=test@example.invalid commit -qm "A copy"
"$python" -m venv from-git

echo "a git URL, without CMake"
mkdir few-tools
for tool in git bash cat sort cc; do
    ln -s "$(command -v "$tool")" few-tools
done
if PATH=$work/few-tools from-git/bin/pip install "git+file://$work/repository" &>refusal; then
    exit 1
fi
grep -q "apt-get install .*cmake" refusal || { cat refusal && exit 1; }

echo "a git URL"
# Without optimization, it compiles in a quarter of the time.
CMAKE_BUILD_TYPE=None from-git/bin/pip install -q "git+file://$work/repository"
rm -rf repository
use from-git
