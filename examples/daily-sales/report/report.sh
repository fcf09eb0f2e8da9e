#!/bin/sh
# Usage: report.sh OUTPUT_URI INPUT_URI,INPUT_URI... Adds up the sales of each product.
set -eu
IFS=,
for input in $2; do
	cat "${input#file://}/sales.txt"
done | awk '{ total[$1] += $2 } END { for (product in total) print product, total[product] }' | sort >"${1#file://}/totals.txt"
