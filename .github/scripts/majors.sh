#!/usr/bin/env bash
# majors.sh: the versions that a workflow builds, as a step's output. A tag stands for one; anything else, for all.
set -euo pipefail
if [[ $GITHUB_REF =~ ^refs/tags/v([0-9]+) ]]; then
  MLIR_MAJOR=${BASH_REMATCH[1]}
fi
# shellcheck source=.github/scripts/entry.sh
source "$(dirname "$0")/entry.sh"

if [[ $GITHUB_REF == refs/tags/* ]]; then
  majors=("$major")
fi
IFS=,
echo "majors=[${majors[*]}]"
