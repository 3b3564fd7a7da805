#!/usr/bin/env bash
# Rewrites constraints.txt with the newest versions that pyproject.toml allows.
set -euo pipefail
cd "$(dirname "$0")/.."
./dev uv pip compile --quiet --universal --python-version 3.14 --all-extras --group otio --no-annotate --no-header --upgrade \
  pyproject.toml --output-file constraints.txt
