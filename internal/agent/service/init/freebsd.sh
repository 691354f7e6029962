#!/bin/sh

# PROVIDE: pinch_agent
# REQUIRE: LOGIN
# KEYWORD: shutdown

. /etc/rc.subr

name=pinch_agent
desc="Pinch's agent"
rcvar=pinch_agent_enable

load_rc_config $name
: "${pinch_agent_enable:=NO}"

# The file names the supervisor, which starts the agent again after a crash, and passes a stop on to it.
pidfile=/var/run/pinch_agent.pid
command=/usr/sbin/daemon
command_args="-f -R 2 -P $pidfile -o /var/log/pinch-agent.log /usr/local/sbin/pinch-agent --service run"

# The supervisor does the restarting. Were it stopped, a restart that one of the agent's jobs runs would end with the
# agent, and leave it down.
restart_cmd=pinch_agent_restart
pinch_agent_restart() {
  supervisor=$(check_pidfile $pidfile $command)
  if [ -n "$supervisor" ]; then
    pkill -a -P $supervisor || true # it may be between two agents
  else
    service pinch_agent onestart
  fi
}

run_rc_command "$1"
