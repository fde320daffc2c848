#!/usr/bin/env bash
# Trains and exports the listeners in miniature. PyTorch gets an environment of its own, so that no test can lean on it.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
python3 -m venv "$work"
"$work/bin/pip" install -q --no-compile . -r training/requirements.txt
"$work/bin/python" -m training.miniature
