#!/bin/sh
set -e

case $1 in
remove | purge) ;;
*) exit 0 ;;
esac

# Already on removal, so that no link names a unit that is gone.
if command -v deb-systemd-helper >/dev/null; then
  deb-systemd-helper purge sandboxd.socket sandboxd.service >/dev/null || true
fi
# Only the operator enables the gateway and the worker, so the helper does not know of their links.
rm -f "$DPKG_ROOT/etc/systemd/system/multi-user.target.wants/sandboxd-gateway.service" \
  "$DPKG_ROOT/etc/systemd/system/multi-user.target.wants/sandboxd-worker.service"

if [ "$1" = remove ] && [ -z "$DPKG_ROOT" ] && [ -d /run/systemd/system ]; then
  systemctl daemon-reload || true
  systemctl reset-failed sandboxd.socket sandboxd.service 2>/dev/null || true
  rm -f /run/sandboxd/sandboxd.sock
fi

# The group stays, since files elsewhere may carry its number.
if [ "$1" = purge ]; then
  rm -rf --one-file-system "$DPKG_ROOT/var/lib/sandboxd" "$DPKG_ROOT/var/cache/sandboxctl" || true
fi
