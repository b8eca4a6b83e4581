#!/usr/bin/env bash
# minimal_debian.sh [--quick] [--has-lock] [--mlir=MAJOR]: run the README's two commands on a copy of this checkout, in a
# Debian that has only what the README names, as a user other than root, with a clean environment and a 4 GB /tmp.
#
# The cache is this machine's, so nothing is compiled twice, but the packages are tested again.
# --quick tests only the Python packages again, and runs a part of the suite. --has-lock is for build-locally.py.
set -euo pipefail

needed=python3,python3-venv,git
checkout=$(realpath "$(dirname "$0")/..")
cache=$(realpath "${XDG_CACHE_HOME:-$HOME/.cache}")/mlir-feedstock

skip() {
  echo "SKIPPED: the minimal Debian $1"
  exit 0
}

# bootstrap FOLDER: with private apt folders, so that nothing is installed on this machine.
bootstrap() {
  local tool=$1.tool mirror suite
  # shellcheck disable=SC2016 # apt expands these
  read -r mirror suite < <(apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' | grep '/debian/\? [a-z]*$')
  rm -rf "$1".{tool,partial}
  mkdir -p "$tool/lists/partial"
  local apt=(apt-get -qq "-oDir::State::Lists=$tool/lists" "-oDir::Cache=$tool" -oAPT::Sandbox::User=root)
  (cd "$tool" && "${apt[@]}" update && "${apt[@]}" download debootstrap && dpkg -x debootstrap_*.deb .)
  DEBOOTSTRAP_DIR=$tool/usr/share/debootstrap "$tool/usr/sbin/debootstrap" \
    --variant=minbase --include="$needed" "$suite" "$1.partial" "$mirror" >"$tool/log"
  chroot "$1.partial" useradd --uid 1000 --create-home builder
  mv "$1.partial" "$1"
  rm -rf "$tool"
}

# lend PATH [OPTION]: the root gets this machine's file or folder, at the same path.
lend() {
  mkdir -p "$root$(dirname "$1")"
  if [[ -d $1 ]]; then mkdir -p "$root$1"; elif [[ ! -e $root$1 ]]; then touch "$root$1"; fi
  mount --rbind "${@:2}" "$1" "$root$1"
}

[[ $EUID == 0 ]] || skip "can be made only by root"
grep -qsx ID=debian /etc/os-release || skip "can be made only on Debian"
if [[ ${1:-} != --inside ]]; then
  unshare --mount --user --map-root-user true || skip "needs mount and user namespaces"
  exec unshare --mount "$0" --inside "$@"
fi

quick='' has_lock='' options=()
for argument in "${@:2}"; do
  case $argument in
    --quick) quick=1 ;;
    --has-lock) has_lock=1 ;;
    --mlir=*) options+=("$argument") ;;
    *) echo "error: unknown argument $argument" >&2 && exit 2 ;;
  esac
done

system=$cache/debian/${needed//,/+} root=$cache/debian/root home=$cache/debian/home
[[ -d $system ]] || bootstrap "$system"
rm -rf "$home"
mkdir -p "$root" "$home/mlir-feedstock"
git -C "$checkout" ls-files -z --cached --others --exclude-standard |
  tar -C "$checkout" --null --ignore-failed-read -T - -c | tar -C "$home/mlir-feedstock" -x

mount --bind "$system" "$root"
mount --bind "$home" "$root/home/builder"
mount -t tmpfs -o size=4g,mode=1777 tmpfs "$root/tmp"
for folder in /dev /proc /sys; do
  lend "$folder"
done
mkdir -p "$root$cache"
mount --bind "$cache" "$root$cache"
if [[ $has_lock ]]; then
  touch "$home/lock"
  mount --bind "$home/lock" "$root$cache/lock"
fi

# How this machine reaches the registries is all that the root learns from it.
variables=(HOME=/home/builder PATH=/usr/bin:/bin "XDG_CACHE_HOME=$(dirname "$cache")")
for name in {http,https,no}_proxy {HTTP,HTTPS,NO}_PROXY SSL_CERT_FILE PIP_INDEX_URL; do
  [[ -z ${!name:-} ]] || variables+=("$name=${!name}")
done
for file in /etc/{hosts,resolv.conf,pip.conf,ssl/certs/ca-certificates.crt} "${SSL_CERT_FILE:-}"; do
  [[ ! -f $file ]] || lend "$file" -o ro
done
mount -o remount,bind,ro "$root"

# The user has no capabilities, and owns the files that are root's here, such as the cache.
as_user() {
  unshare --user --map-user=1000 --map-group=1000 --root="$root" --wd=/home/builder/mlir-feedstock \
    /usr/bin/env -i "${variables[@]}" "$@"
}

as_user python3 - "$cache" "${quick:+mlir-(jit|python)-[0-9]}" <<'PYTHON'
import json, pathlib, re, sys
for file in (*pathlib.Path(sys.argv[1]).glob("output/state.json"), *pathlib.Path(sys.argv[1]).glob("variants/*/output/state.json")):
    state = json.loads(file.read_bytes())
    state["tested"] = [name for name in state["tested"] if not re.match(sys.argv[2], name)]
    file.write_text(json.dumps(state))
PYTHON

as_user ./build-locally.py "${options[@]}"
if [[ $quick ]]; then
  options+=(tests/feedstock/test_release.py tests/channel/test_packages.py tests/wheels recipe/jit/tests/test_command_line.py)
fi
as_user ./build-locally.py --test "${options[@]}"
rm -rf "${home:?}"/*
