#!/bin/sh
# Makes a machine with a broken service, and a fork of it for each student.
#
#   prepare.sh STUDENT...
set -eu
sandboxctl workspace create --boot --image lab --name exam --lifetime 30d --idle 30d --stop-after 1h >/dev/null
sandboxctl workspace cp "$(dirname "$0")/machine" exam:/run/
sandboxctl workspace exec -n exam -- sh /run/machine/install.sh
sandboxctl workspace stop exam
for student; do
  sandboxctl workspace fork exam --name "$student" --label exam=quotes >/dev/null
done
