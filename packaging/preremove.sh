#!/bin/sh
# For a removal, as opposed to an upgrade, dpkg says "remove" and rpm "0".
set -e
case $1 in
  remove | 0)
    if command -v systemctl >/dev/null; then
      systemctl --quiet disable pinch-hub.service || true
    fi
    if [ -d /run/systemd/system ]; then
      systemctl stop pinch-hub.service || true
    fi
    ;;
esac
