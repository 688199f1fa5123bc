# Read by deb.sh, in a folder that holds the staged files in root/.
name: sandboxd
version: ${DEB_VERSION}
version_schema: none
arch: ${DEB_ARCH}
section: admin
priority: optional
maintainer: sandboxd <sandboxd@localhost>
homepage: https://github.com/sandboxd/sandboxd
license: Apache-2.0
description: |
  runs untrusted programs for competitive-programming judges
  A daemon that compiles, runs and judges submissions in single-use boxes made
  of namespaces, cgroup limits, seccomp filters and leased UIDs. It serves a
  Unix socket, and comes with the command line sandboxctl.
depends:
  - ${DEB_LIBRARIES}
  - systemd | systemd-standalone-sysusers | systemd-sysusers
recommends:
  - gcc
  - g++
  - python3
suggests:
  - default-jdk-headless
  - golang-go
  - nodejs
  - rustc
contents:
  - src: root/usr
    dst: /usr
    type: tree
  - src: root/etc/sandboxd/config.toml
    dst: /etc/sandboxd/config.toml
    type: config
  - dst: /etc/sandboxd/languages.d
    type: dir
scripts:
  postinstall: debian/postinst.sh
  preremove: debian/prerm.sh
  postremove: debian/postrm.sh
