# Read by package.sh, in a folder that holds the staged files in root/.
name: sandboxd
version: ${PACKAGE_VERSION}
version_schema: none
arch: ${PACKAGE_ARCH}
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
contents:
  - src: root/usr
    dst: /usr
    type: tree
  - src: root/etc/sandboxd/config.toml
    dst: /etc/sandboxd/config.toml
    type: config|noreplace
  - dst: /etc/sandboxd
    type: dir
  - dst: /etc/sandboxd/languages.d
    type: dir
overrides:
  deb:
    depends:
      - ${PACKAGE_LIBRARIES}
      - systemd | systemd-standalone-sysusers | systemd-sysusers
    recommends: [e2fsprogs, gcc, g++, python3]
    suggests: [default-jdk-headless, golang-go, mmdebstrap, nodejs, rustc, uidmap]
    scripts:
      postinstall: debian/postinst.sh
      preremove: debian/prerm.sh
      postremove: debian/postrm.sh
  rpm:
    depends:
      - ${PACKAGE_LIBRARIES}
      - libseccomp >= 2.5.2
      - systemd
    recommends: [e2fsprogs, gcc, gcc-c++, glibc-static, libstdc++-static, python3]
    suggests: [java-devel, golang, nodejs, rust]
    scripts:
      postinstall: rpm/post.sh
      preremove: rpm/preun.sh
      postremove: rpm/postun.sh
