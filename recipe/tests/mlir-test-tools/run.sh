#!/usr/bin/env bash
# Each tool accepts what is right and refuses what is wrong.
set -euo pipefail

split-file - parts <<'END'
#--- input
one
two
#--- right
CHECK: one
CHECK-NEXT: two
#--- wrong
CHECK: three
END
FileCheck parts/right <parts/input
not FileCheck parts/wrong <parts/input
count 2 <parts/input
not count 3 <parts/input
if not true; then exit 1; fi
