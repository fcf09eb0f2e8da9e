# The reducer. A pair's products add up to the dot product of its items. Prints ITEM, RELATED and their cosine, both ways round.
function flush(    part, cosine) {
    if (pair == "") return
    split(pair, part, ",")
    cosine = dot / sqrt(part[3] * part[4])
    printf "%s\t%s\t%.6f\n%s\t%s\t%.6f\n", part[1], part[2], cosine, part[2], part[1], cosine
}
$1 != pair { flush(); pair = $1; dot = 0 }
{ dot += $2 }
END { flush() }
