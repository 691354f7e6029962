#!/bin/sh
# cloud-init runs a copy of this file, and has unmounted the disc by then.
set -eu
disc=$(mktemp -d)
trap 'umount "$disc" || true; rmdir "$disc"' EXIT
mount -t iso9660 -o ro LABEL=CIDATA "$disc"
sh "$disc/install.sh"
