#!/usr/bin/env bash
# usage: run.sh BUILD                  replays every target's seeds
#        run.sh BUILD TARGET SECONDS   fuzzes, and keeps its corpus and findings in BUILD/fuzzing/
set -euo pipefail
root=$(dirname "$(readlink -f "$0")")/../..
fuzz=$1/tests/fuzz

# Prints the files that a target starts from, a line each.
seeds() {
    local pattern
    case $1 in
    compile) pattern='*.bytes' ;;
    kernel) pattern='*.vk' ;;
    program) pattern='*.vasm program*.json' ;;
    graph) pattern='*.dot' ;;
    ir) pattern='*.vir' ;;
    import) pattern='*.import' ;;
    debugger) pattern='*.commands' ;;
    data) pattern='*.data' ;;
    settings) pattern='*.yaml names.json sweep* run*.json log.*' ;;
    traces) pattern='*.txt *.csv *.trace* *.din* *.warp' ;;
    *) echo "run.sh: there is no target '$1'" >&2 && return 2 ;;
    esac
    xargs -n 1 find "$root"/{kernels,configs,tests/{data,frozen,ir,fuzz/seeds}} -type f -name <<<"$pattern"
}

if (($# == 1)); then
    for target in compile kernel program graph ir import debugger data settings traces; do
        seeds $target | xargs -d '\n' "$fuzz" --target=$target
    done
    exit
fi

corpus=$1/fuzzing/$2
mkdir -p "$corpus"
seeds "$2" | xargs -d '\n' -n 1 cp -t "$corpus"
export ASAN_OPTIONS=${ASAN_OPTIONS:-malloc_context_size=2:quarantine_size_mb=32} # for speed
exec "$fuzz" --target="$2" -max_total_time="$3" -max_len=4096 -timeout=60 -print_final_stats=1 \
    -artifact_prefix="$corpus-" "${@:4}" "$corpus"
