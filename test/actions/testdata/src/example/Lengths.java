package example;

import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/** Writes each line's length, after a label from Spark's configuration. */
public class Lengths {
    public static void main(String[] args) {
        try (JavaSparkContext spark = new JavaSparkContext(new SparkConf())) {
            String label = spark.getConf().get("spark.label");
            spark.textFile(args[0], 1).map(line -> label + "\t" + line.length()).saveAsTextFile(args[1]);
        }
    }
}
