#!/bin/sh
# Compiles src into the folder given, with the testbed's Java 8, Hadoop and Pig.
set -eu
cd "$(dirname "$0")"
eval "$(../../test/testbed/testbed env)"
mkdir -p "$1"
find "$1" -name '*.class' -delete
find src -name '*.java' -exec "$JAVA_HOME/bin/javac" -source 8 -target 8 -g:source,lines -proc:none -cp "$HADOOP_CLASSPATH:$TESTBED_HOME/engines/share/pig/*" -d "$1" {} +
