package example;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.lib.LongSumReducer;
import org.apache.hadoop.mapred.lib.TokenCountMapper;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.oozie.action.hadoop.OozieActionConfigurator;

public class Jobs {
    /** Counts words with the old API. */
    public static class WordCount implements OozieActionConfigurator {
        @Override
        public void configure(JobConf conf) {
            conf.setMapperClass(TokenCountMapper.class);
            conf.setReducerClass(LongSumReducer.class);
            conf.setOutputKeyClass(Text.class);
            conf.setOutputValueClass(LongWritable.class);
        }
    }

    /** Uses the new API, and a file from the distributed cache. */
    public static class Label extends Mapper<LongWritable, Text, Text, Text> {
        @Override
        protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
            context.getCounter("shop \"one\"", "lines").increment(1);
            context.write(new Text(java.nio.file.Files.readAllLines(java.nio.file.Paths.get("label")).get(0)), line);
        }
    }

    public static class Sleep extends Mapper<LongWritable, Text, Text, Text> {
        @Override
        protected void map(LongWritable offset, Text line, Context context) throws InterruptedException {
            Thread.sleep(600_000);
        }
    }

    /** Starts a job that does not end, from a Configuration that knows nothing of the action. */
    public static void main(String[] args) throws Exception {
        Job job = Job.getInstance(new Configuration());
        job.setJarByClass(Jobs.class);
        job.setMapperClass(Sleep.class);
        FileInputFormat.addInputPath(job, new Path(args[0]));
        FileOutputFormat.setOutputPath(job, new Path(args[1]));
        job.waitForCompletion(false);
    }
}
