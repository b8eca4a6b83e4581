#!/usr/bin/env bash
# A stand-in for gh. Each release is a folder in $RELEASES, and tags are the working folder's.
set -euo pipefail
command="$1 $2" release=$RELEASES/$3
shift 3

if [[ $command == "${FAIL:-}" ]]; then
  echo "no connection" >&2
  exit 1
fi
case $command in
"api --paginate") exec ls "$RELEASES" ;;
"api --method") exec git tag --force "${1##*/}" "${3#sha=}" ;;
"release download") mkdir "$2" && exec cp "$release"/* "$2" ;;
"release view") exec ls "$release" ;;
"release delete-asset") exec rm "$release/$1" ;;
"release create") mkdir "$release" ;;
"release upload" | "release edit") test -d "$release" ;;
*) exit 2 ;;
esac

while (($#)); do
  case $1 in
  --target) printf %s "$2" >"$release/.target" && shift ;;
  --title | --notes) shift ;;
  --*) ;;
  *) cp "$1" "$release/" ;;
  esac
  shift
done
