#!/bin/sh
# cloud-init runs a copy of this file, and has unmounted the disc by then.
set -eu
disc=$(mktemp -d)
trap 'umount "$disc" || true; rmdir "$disc"' EXIT
case $(uname -s) in
  FreeBSD) mount -t cd9660 /dev/iso9660/CIDATA "$disc" ;;
  *) mount -t iso9660 -o ro LABEL=CIDATA "$disc" ;;
esac
sh "$disc/install.sh"
