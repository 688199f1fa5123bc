#!/bin/sh
# The deb-systemd helpers respect policy-rc.d, and a unit that the operator disabled or masked.
set -e

case $1 in
configure | abort-upgrade | abort-deconfigure | abort-remove) ;;
*) exit 0 ;;
esac

systemd-sysusers ${DPKG_ROOT:+--root="$DPKG_ROOT"} sandboxd.conf

for unit in sandboxd.socket sandboxd.service; do
  # True on a first installation too.
  if deb-systemd-helper --quiet was-enabled "$unit"; then
    deb-systemd-helper enable "$unit" >/dev/null || true
  else
    deb-systemd-helper update-state "$unit" >/dev/null || true
  fi
done

if [ -z "$DPKG_ROOT" ] && [ -d /run/systemd/system ]; then
  systemctl daemon-reload || true
  # The socket is never restarted: it holds clients while the daemon is replaced.
  deb-systemd-invoke start sandboxd.socket || true
  if ! /usr/sbin/sandboxd --check-config >/dev/null; then
    echo "sandboxd: not restarted; correct the configuration, then run: systemctl restart sandboxd" >&2
  elif ! deb-systemd-invoke restart sandboxd.service; then
    echo "sandboxd: did not start; see 'journalctl -u sandboxd' and 'sandboxctl doctor'" >&2
  fi
  for unit in sandboxd-gateway.service sandboxd-worker.service; do
    if systemctl --quiet is-active "$unit"; then
      deb-systemd-invoke restart "$unit" || true
    fi
  done
fi

if [ "$1" = configure ] && [ -z "$2" ]; then
  echo "sandboxd: to let a user in, run: usermod -aG sandboxd USER"
fi
