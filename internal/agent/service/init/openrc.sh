#!/sbin/openrc-run
description="Pinch's agent"
command=/usr/local/sbin/pinch-agent
command_args="--service run"
command_background=yes
pidfile=/run/pinch-agent.pid
retry=30

depend() {
  use net dns
}
