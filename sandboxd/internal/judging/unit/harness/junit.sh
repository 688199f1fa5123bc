#!/bin/sh
# Compiles sources against JUnit: the problem's own jars, and then Debian's.
# Usage: junit.sh JAVAC ARGUMENT...
set -e
jars=$(find . -name '*.jar' -type f | sort | tr '\n' :)
case $jars in
*junit-platform-launcher* | *junit-platform-console-standalone*) ;;
*)
  if [ ! -e /usr/share/java/junit-platform-launcher.jar ]; then
    echo "JUnit 5 is not installed: apt-get install junit5, or add its jars to the problem's files" >&2
    exit 125
  fi
  for name in junit-platform-launcher junit-platform-engine junit-platform-commons junit-jupiter-api junit-jupiter-engine \
    junit-jupiter-params junit-vintage-engine junit4 hamcrest opentest4j apiguardian-api univocity-parsers; do
    jars=$jars/usr/share/java/$name.jar:
  done
  ;;
esac
mkdir .classes
# The jars come first, so that no submitted class can stand in for one of theirs.
printf -- '-cp "%s"\n' "$jars.classes" >.classes/classpath
exec "$@" -cp "${jars%:}" .unit/Launch.java
