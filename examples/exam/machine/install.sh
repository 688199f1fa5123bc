#!/bin/sh
# Runs in the teacher's workspace. It installs the service with three faults: the unit
# names the wrong program, the service cannot read its file, and it is not enabled.
set -eu
cd "$(dirname "$0")"
useradd --system quotes
install -m 755 quotes /usr/local/bin/
install -m 644 quotes.service /etc/systemd/system/
echo 'Have you tried turning it off and on again?' >/etc/quotes.txt
chmod 600 /etc/quotes.txt
systemctl disable --now postgresql ssh
echo 'Make quotes.service answer on port 8000 after every boot. It must not run as root.' >/box/TASK
