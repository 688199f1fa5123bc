#!/bin/sh
# Runs inside the new root, once all of its files are there.
set -eu
export PATH=/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C.UTF-8 HOME=/tmp SOURCE_DATE_EPOCH=946684800
export PYTHONHASHSEED=0 PYTHONDONTWRITEBYTECODE=1 PYPY_GC_NURSERY=4MB PYPY_GC_MAX_DELTA=200MB
prefix=/opt/conda

dpkg-query --show --showformat '${Package} ${Version}\n' >/tmp/versions

if [ -d $prefix ]; then
  # Micromamba would have run these on the host.
  while read -r name version; do
    script=$prefix/bin/.$name-post-link.sh
    [ -f "$script" ] || continue
    echo "running $script"
    PATH=$prefix/bin:$PATH PREFIX=$prefix CONDA_PREFIX=$prefix PKG_NAME=$name PKG_VERSION=$version bash "$script" </dev/null
  done <$prefix/conda-meta/order
  rm -rf $prefix/conda-meta $prefix/share/man $prefix/share/info $prefix/man
fi

if [ -x $prefix/bin/python3 ]; then
  # A box cannot save bytecode, so each run would compile all that it imports. Bytecode that
  # is never held against its source records no time. Some libraries ship files that do not compile.
  echo "finish: compiling"
  find $prefix/lib -name __pycache__ -prune -exec rm -rf {} +
  $prefix/bin/python3 -W ignore -m compileall -qq --invalidation-mode unchecked-hash -x '/(tests|test|idle_test)/' \
    "$($prefix/bin/python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" || true
fi

if [ -x /usr/bin/pypy3 ]; then
  # PyPy's bytecode depends on what it has compiled before, and on when it collects garbage. So
  # each file is compiled again in a fresh fork, with a nursery that does not fill.
  echo "finish: PyPy"
  find /usr -name '*.pypy3*.pyc' -print -delete | sed -E 's|__pycache__/([^/]*)\.pypy3[^/]*$|\1.py|' | sort -u >/tmp/sources
  PYPY_GC_NURSERY=1GB pypy3 -W ignore -c '
import os, py_compile
for source in open("/tmp/sources").read().splitlines():
    if os.fork() == 0:
        try:
            py_compile.compile(source, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
        finally:
            os._exit(0)
    os.wait()
'
fi

# These tell of the host, of its mirrors or of the time of the build.
rm -rf /etc/hostname /etc/resolv.conf /etc/apt/sources.list /etc/apt/sources.list.d/* /etc/apt/*/50build \
  /var/lib/apt/extended_states /var/cache/debconf/*-old /var/lib/dpkg/*-old /var/cache/fontconfig/* $prefix/var/cache/fontconfig \
  /etc/ssl/certs/java/cacerts
find /var/log -type f -delete
