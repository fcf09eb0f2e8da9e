# The mapper. For each two items of one customer: both items and their norms as the key, and the product of their scores.
{
    for (i = 1; i <= NF; i++) {
        split($i, word, ":")
        item[i] = word[1]; score[i] = word[2]; norm[i] = word[3]
    }
    for (i = 1; i <= NF; i++)
        for (j = 1; j <= NF; j++)
            if (item[i] + 0 < item[j] + 0)
                printf "%s,%s,%s,%s\t%d\n", item[i], item[j], norm[i], norm[j], score[i] * score[j]
}
