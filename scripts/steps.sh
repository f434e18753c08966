# shellcheck shell=bash
# Runs a script as named steps, and prints the wall and CPU time of each. Source it after `set -e`.
# Scripts that call each other share one table of times, which the outermost prints when it exits.

if [ -z "${STEPS_FOLDER:-}" ]; then
  STEPS_FOLDER="$(mktemp -d)"
  export STEPS_FOLDER
  prints_table=true
fi
background_pid=

# step NAME COMMAND...
step() {
  local name="$1" spent wall user system TIMEFORMAT='%0R %0U %0S'
  shift
  spent="$(mktemp "$STEPS_FOLDER/time.XXXXXX")"
  echo "==> $name" >&2
  # In a subshell, so that the CPU time of a background job that ends meanwhile is not counted.
  (
    trap '[ $? = 0 ] || echo "FAILED: $name" >>"$STEPS_FOLDER/failed"' EXIT
    # `time` reports on standard error, so that goes to a file, and the command keeps the real one.
    exec 3>&2 2>"$spent"
    time "$@" 2>&3 3>&-
  )
  read -r wall user system <"$spent"
  echo "<== $name: $wall s, $((user + system)) s of CPU" >&2
  echo "$wall $((user + system)) $name" >>"$STEPS_FOLDER/table"
}

# Starts a command beside the steps that follow. Its output is held back until `wait_for_background`, so that the log
# stays readable. A script has one such command at a time.
in_background() {
  background_log="$(mktemp "$STEPS_FOLDER/log.XXXXXX")"
  # Job control gives the command a process group, so that it can be stopped together with its children.
  set -m
  "$@" >"$background_log" 2>&1 </dev/null &
  background_pid=$!
  set +m
}

wait_for_background() {
  local status=0
  wait "$background_pid" || status=$?
  background_pid=
  cat "$background_log" >&2
  return "$status"
}

print_table() {
  [ -f "$STEPS_FOLDER/table" ] || return 0
  awk -v total="$SECONDS" '
    function row(wall, cpu, name) { printf "%3d:%02d %3d:%02d  %s\n", wall / 60, wall % 60, cpu / 60, cpu % 60, name }
    BEGIN { print "\n  wall    CPU  step" }
    { name = $0; sub(/^[0-9]+ [0-9]+ /, "", name); row($1, $2, name); cpu += $2 }
    END { row(total, cpu, "total (steps overlap, so their wall times add up to more)") }
  ' "$STEPS_FOLDER/table" >&2
}

finish_steps() {
  [ -z "$background_pid" ] || kill -- "-$background_pid" 2>/dev/null || true
  if [ -n "${prints_table:-}" ]; then
    print_table
    [ ! -f "$STEPS_FOLDER/failed" ] || cat "$STEPS_FOLDER/failed" >&2
    rm -rf "$STEPS_FOLDER"
  fi
}
trap finish_steps EXIT
