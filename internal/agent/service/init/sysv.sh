#!/bin/sh
# chkconfig: 2345 90 10
# description: Pinch's agent
### BEGIN INIT INFO
# Provides:          pinch-agent
# Required-Start:    $network $remote_fs
# Required-Stop:     $network $remote_fs
# Default-Start:     2 3 4 5
# Default-Stop:      0 1 6
# Short-Description: Pinch's agent
### END INIT INFO
program=/usr/local/sbin/pinch-agent
pidfile=/var/run/pinch-agent.pid

running() {
  [ -f $pidfile ] && pid=$(cat $pidfile) && grep -qs $program "/proc/$pid/cmdline"
}

start() {
  running && return
  env -i LANG="${LANG:-C.UTF-8}" setsid $program --service run </dev/null >>/var/log/pinch-agent.log 2>&1 &
  echo $! >$pidfile
}

stop() {
  running && kill "$pid"
  waited=0
  while running; do
    [ $((waited += 1)) -gt 30 ] && kill -KILL "$pid"
    sleep 1
  done
  rm -f $pidfile
}

case $1 in
  start) start ;;
  stop) stop ;;
  restart | force-reload) stop && start ;;
  status) running || exit 3 ;;
  *) echo "usage: $0 start|stop|restart|status" >&2 && exit 2 ;;
esac
