import sys

from pyspark import SparkContext

with SparkContext() as spark:
    counts = spark.textFile(sys.argv[1], 1).flatMap(str.split).map(lambda word: (word, 1)).reduceByKey(lambda a, b: a + b)
    counts.map(lambda pair: "%s\t%d" % pair).saveAsTextFile(sys.argv[2])
