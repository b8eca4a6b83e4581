# shellcheck shell=bash
# shellcheck disable=SC2034 # the scripts that source this read them
# Sourced: what the releases of one entry in the recipe are called. MLIR_MAJOR chooses it; the first is the default.

tags=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && python3 -Bm feedstock.versions)
mapfile -t majors < <(sed -E 's/^v([0-9]+).*/\1/' <<<"$tags")
major=${MLIR_MAJOR:-${majors[0]}}
if ! tag=$(grep -x "v$major\..*" <<<"$tags"); then
  echo "error: the recipe has no MLIR '$major', only ${majors[*]}" >&2
  exit 1
fi

if [[ $major == "${majors[0]}" ]]; then
  archive=mlir-channel rolling=rolling
else
  archive=mlir$major-channel rolling=rolling-$major
fi
