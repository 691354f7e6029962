#!/bin/sh
# Installs Pinch's agent as a service that dials its hub. Run it as root, then delete it: it holds a token.
set -eu
PATH=$PATH:/usr/sbin:/usr/bin:/sbin:/bin:/usr/local/bin

fail() {
  echo "pinch: $1" >&2
  exit 1
}

download() {
  command -v curl >/dev/null || fail "this installer has no agent for $1, and downloading one needs curl"
  printf '%s\n' @CA@ >"$work/ca.pem"
  for hub in @HUBS@; do
    address=${hub#https://}
    case $address in *]:* | [!\[]*:*) ;; *) address=$address:443 ;; esac
    # A hub with its own CA has one name, whatever address leads to it.
    if curl -fs --retry 5 --retry-connrefused --cacert "$work/ca.pem" --connect-to "::$address" -o "$work/download" "https://@NAME@/agents/$1" ||
      curl -fsS --cacert "$work/ca.pem" -o "$work/download" "$hub/agents/$1"; then
      cat "$work/download"
      return
    fi
  done
  fail "no hub gave an agent for $1"
}

unpack() {
  case $system in
    freebsd) b64decode -r ;;
    darwin) base64 -D ;;
    *) base64 -d ;;
  esac | gzip -d
}

agent() {
  case $1 in
@AGENTS@
    *) download "$1" ;;
  esac
}

[ "$(id -u)" = 0 ] || fail "run this installer as root"
# The program is unpacked where it will live: /tmp may not allow programs.
case $(uname -s) in
  Linux) system=linux home=/usr/local/sbin ;;
  FreeBSD) system=freebsd home=/usr/local/sbin ;;
  Darwin) system=darwin home=/Library/PrivilegedHelperTools ;;
  *) fail "this installer is for Linux, FreeBSD and macOS" ;;
esac
arch=$(uname -m)
case $arch in
  x86_64) arch=amd64 ;;
  aarch64 | arm64) arch=arm64 ;;
  i?86) arch=386 ;;
  arm*) arch=arm ;;
esac

(umask 022 && mkdir -p $home)
work=$(mktemp -d $home/.pinch-agent.XXXXXX)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
agent "$system-$arch" >"$work/pinch-agent"
chmod 700 "$work/pinch-agent"
printf '%s\n' @ENROLMENT@ | "$work/pinch-agent" --service install
