#!/bin/sh
# Boots each student's machine anew, and prints the points that it earns, out of 3.
#
#   grade.sh STUDENT...
set -eu

# passes SCRIPT: a check that cannot be run at all must not pass for one that failed.
passes() {
  status=0
  sandboxctl workspace exec -n --timeout 1m "$student" -- sh -c "$1" >/dev/null || status=$?
  [ "$status" -ne 125 ] || exit 2
  [ "$status" -eq 0 ]
}

for student; do
  sandboxctl workspace stop "$student"
  points=0
  # shellcheck disable=SC2016 # the workspace's shell expands it
  for check in \
    'systemctl is-enabled quotes' \
    'curl -s --retry 3 --retry-connrefused localhost:8000 | grep "off and on"' \
    'test "$(ps -o user= -C quotes)" = quotes'; do
    if passes "$check"; then points=$((points + 1)); fi
  done
  sandboxctl workspace stop "$student"
  echo "$student $points"
done
