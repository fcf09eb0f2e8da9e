#!/bin/sh
# Usage: collect.sh OUTPUT_URI HOUR. Makes up the sales of six hours.
set -eu
printf 'tea %d\ncoffee %d\n' "$((10 + $2))" "$((30 - $2))" >"${1#file://}/sales.txt"
