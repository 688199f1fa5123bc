#!/bin/sh
# An upgrade leaves the daemon running until postinst restarts it.
set -e

if [ "$1" = remove ] && [ -z "$DPKG_ROOT" ] && [ -d /run/systemd/system ]; then
  deb-systemd-invoke stop sandboxd-gateway.service sandboxd.socket sandboxd.service || true
fi
