#!/bin/sh
# The hub is optional, so it is not enabled. One that is running is restarted.
set -e
if command -v systemd-sysusers >/dev/null; then
  systemd-sysusers pinch.conf
fi
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || true
  systemctl try-restart pinch-hub.service || true
fi
