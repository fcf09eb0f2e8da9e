#!/bin/sh
# Prints, as Java properties, how many words the file "text" has, and its three commonest of five letters or more.
set -eu
tr -cs 'A-Za-z' '\n' <text | tr 'A-Z' 'a-z' | grep . >words
echo "words=$(wc -l <words | tr -d ' ')"
echo "commonest=$(grep ..... words | sort | uniq -c | sort -k1,1nr -k2 | head -3 | awk '{ printf "%s%s (%d)", (NR > 1 ? ", " : ""), $2, $1 }')"
