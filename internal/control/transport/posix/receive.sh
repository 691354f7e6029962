# Copies SIZE bytes of the input, and leaves it open. POSIX only lately gave head its -c, and BSD's refuses 0.
receive() {
  [ "$1" -gt 0 ] || return 0
  if [ "${first_byte=$(echo xy | head -c 1 2>/dev/null)}" = x ]; then head -c "$1"; else dd bs=1 count="$1" 2>/dev/null; fi
}
