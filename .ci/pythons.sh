#!/usr/bin/env bash
# Installs the built wheel outside the checkout, as a user gets it, and checks it there: on each Python with the newest
# dependencies, and on the oldest Python with the lowest that we allow. The Pythons come from conda-forge, through
# micromamba. To check only some, name them: .ci/pythons.sh 3.14 lowest
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
oldest=11
# The tests that reach PyAV, aiohttp, python-osc, ONNX Runtime, soxr, chardet, openpyxl, Pillow and the rest.
tests=(speech batch video/test_video.py gltf stored live/test_server.py live/test_live_commands.py live/test_stream.py studio/test_server.py)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
python3 -m pip wheel -q --no-deps -w "$work" "$root"

check() {
  local version=$1 limits=()
  if [[ $1 == lowest ]]; then
    version=3.$oldest limits=(-c "$work/lowest.txt")
    python3 "$root/.ci/lowest.py" >"$work/lowest.txt"
  fi
  mkdir "$work/$1" && cd "$work/$1"
  flock "$work" micromamba create -q -y -p "$PWD/python" -c conda-forge "python=$version" pip
  python/bin/python -m venv venv
  venv/bin/pip install -q --no-compile "${limits[@]}" "$(echo "$work"/lipwright-*.whl)[test]"
  venv/bin/lipwright demo
  venv/bin/pytest -q -p no:cacheprovider "${tests[@]/#/$root/tests/}"
}

if (($# == 0)); then
  newest=$(micromamba search -c conda-forge --json python | grep -oP '"version": "3\.\K\d+(?=\.\d+")' | sort -n | tail -1)
  set -- lowest $(seq -f '3.%g' "$oldest" "$newest")
fi

failed=0
report() {
  if wait "${jobs[$1]}"; then echo "Python $1: $(grep " passed" "$work/$1.log")"; else cat "$work/$1.log"; failed=1; fi
}
declare -A jobs
while (($#)); do # two at a time
  pair=("${@:1:2}")
  for name in "${pair[@]}"; do
    check "$name" >"$work/$name.log" 2>&1 &
    jobs[$name]=$!
  done
  for name in "${pair[@]}"; do report "$name"; done
  shift "${#pair[@]}"
done
exit "$failed"
