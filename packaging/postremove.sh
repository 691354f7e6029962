#!/bin/sh
# Even a purge leaves /var/lib/pinch and its owner: enrolled hosts accept no CA but the one there.
set -e
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || true
fi
