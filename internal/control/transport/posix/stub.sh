# Finds, receives and starts the agent. It runs as the user that the agent will be, in any POSIX shell.
# The controller puts before it: say, receive, identify (which sets name, sha256, crc and size for a platform),
# and the variables thin_dir, suffix, distrust and skip. After it comes a line that calls these functions.

origin=$PWD
user_id=$(id -u)
own=.pinch-$user_id$suffix
pending=bootstrap-pending
unchecked=

# Calls a function in each place that may hold the cache, until it succeeds.
each_place() {
  case $thin_dir in
    /*) "$1" "$thin_dir" ;;
    ?*) "$1" "$origin/$thin_dir" ;;
    *) "$1" /var/tmp || { [ -O "$HOME" ] && "$1" "$HOME"; } || "$1" /tmp || "$1" /var/cache ||
      "$1" /dev/shm || "$1" "/run/user/$user_id" || "$1" /run ;;
  esac
}

# Working inside the folder means that nobody can swap it after the check.
enter() {
  [ ! -h "$1/$own" ] && cd "$1/$own" 2>/dev/null && [ -O . ]
}

# Checks FILE with the first of the TOOLs that works, else leaves that to the agent.
intact() {
  file=$1
  shift
  for tool; do
    sum=$($tool <"$file" 2>/dev/null) || continue
    set -- $sum
    [ "$1" = "$sha256" ] || [ "$1 $2" = "$crc $size" ]
    return
  done
  unchecked=$sha256
  [ $(wc -c <"$file") = "$size" ]
}

cached() {
  enter "$1" && [ -f "$name" ] && [ -O "$name" ] && [ -x "$name" ] && intact "$name" cksum sha256sum
}

# Running a file is the only sure test for a noexec mount.
usable() {
  count=$((count + 1))
  [ $count -gt "$skip" ] || return
  [ -z "$thin_dir" ] || mkdir -p "$1" 2>/dev/null
  mkdir -m 700 "$1/$own" 2>/dev/null
  enter "$1" || return
  { chmod 700 . && echo '#!/bin/sh' >upload-$$ && chmod 700 upload-$$ && ./upload-$$; } 2>/dev/null && return
  discard
  return 1
}

discard() {
  rm -f upload-$$
  rmdir "$PWD"
} 2>/dev/null

prune() {
  for file in pinch-agent-* upload-*; do
    case $file in
      "$name" | *'*') ;;
      upload-*) kill -0 "${file##*-}" 2>/dev/null || rm -f "$file" ;;
      *) rm -f "$file" ;;
    esac
  done
}

# The line is 20 bytes long. FreeBSD's read takes a terminal for a file, and would swallow what follows.
read_offer() {
  [ -t 0 ] || { read -r format length; return; }
  set -- $(dd bs=1 count=20 2>/dev/null)
  format=$1 length=$2
  [ $# = 2 ]
}

pieces() {
  while [ "$format" = part ]; do receive "$length" && say more >&3 && read_offer || return; done
  receive "$length"
}

upload() {
  count=0
  each_place usable || { say homeless; exit 1; }
  trap discard EXIT
  trap 'exit 1' HUP INT PIPE TERM
  prune
  if command -v gzip >/dev/null; then say send gzip "$name"; else say send plain "$name"; fi
  read_offer || exit
  case $format in
    part | gzip) { pieces | gzip -dc >upload-$$; } 3>&1 ;;
    *) receive "$length" >upload-$$ ;;
  esac || { say unwritten $count "$PWD"; exit 1; }
  # OpenSSL uses the processor's own SHA-256, which is several times as fast.
  intact upload-$$ 'openssl dgst -sha256 -r' sha256sum sha256 'shasum -a 256' cksum || { say damaged; exit 1; }
  mv -f upload-$$ "$name" || exit
  trap - EXIT HUP INT PIPE TERM
}

# Ends in the folder that holds the agent.
provide() {
  platform=$(uname -sm)
  identify "$platform" || { say unsupported "$platform"; exit 1; }
  if [ -z "$distrust" ] && each_place cached; then say cached "$PWD"; else upload; fi
}

# States' commands run in $SHELL, and are written for a POSIX one.
launch() {
  case $SHELL in *csh | */fish | */nologin | */false) SHELL=/bin/sh ;; esac
  exec "./$name" --start-agent --marker="${marker}serving" --sha256="$unchecked" --dir="$origin" "$@"
}

# A host is due its bootstrap until it has an agent, of any version, and no note that the bootstrap is pending.
has_agent() { enter "$1" && set -- pinch-agent-* && [ -e "$1" ]; }
has_note() { enter "$1" && [ -e $pending ]; }
due() { ! each_place has_agent || each_place has_note; }
add_note() { enter "$1" && true >$pending; }
drop_note() { has_note "$1" && rm $pending && false; }
