package howdah;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.Counters;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.RunningJob;
import org.apache.hadoop.mapred.pipes.Submitter;

/**
 * Submits the MapReduce job that action.xml describes. The arguments are the kind of job, the configuration class or
 * nothing, and the file for the job's counters. If that is empty, it does not wait for the job.
 */
public final class Submit {
    private Submit() {}

    public static void main(String[] args) throws Throwable {
        Configuration action = new Configuration(false);
        action.addResource(new Path(new File(System.getProperty("oozie.action.conf.xml")).toURI()));
        JobConf conf = new JobConf();
        for (Map.Entry<String, String> property : action) {
            conf.set(property.getKey(), property.getValue());
        }
        if (!args[1].isEmpty()) {
            Class<?> configurator = Class.forName(args[1]);
            try {
                configurator.getMethod("configure", JobConf.class).invoke(configurator.getConstructor().newInstance(), conf);
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        }
        // The job is found by its tag, even if the configuration class has set others.
        String tag = action.get("oozie.child.mapreduce.job.tags");
        String tags = conf.get("mapreduce.job.tags", tag);
        conf.set("mapreduce.job.tags", tags.contains(tag) ? tags : tags + "," + tag);
        conf.set("mapreduce.job.credentials.binary", System.getProperty("howdah.token.file"));

        RunningJob job = args[0].equals("pipes") ? Submitter.jobSubmit(conf) : new JobClient(conf).submitJob(conf);
        System.out.println("Submitted " + job.getID());
        if (!args[2].isEmpty()) {
            while (!job.isComplete()) {
                Thread.sleep(50);
            }
            if (!job.isSuccessful()) {
                throw new IOException(job.getID() + " failed; the action's standard output has the cause");
            }
            Files.write(new File(args[2]).toPath(), json(job.getCounters()).getBytes(StandardCharsets.UTF_8));
        }
    }

    private static String json(Counters counters) {
        StringBuilder json = new StringBuilder("{\"ACTION_TYPE\":\"MAP_REDUCE\"");
        for (Counters.Group group : counters) {
            json.append(',').append(quote(group.getName())).append(":{");
            String separator = "";
            for (Counters.Counter counter : group) {
                json.append(separator).append(quote(counter.getName())).append(':').append(counter.getValue());
                separator = ",";
            }
            json.append('}');
        }
        return json.append('}').toString();
    }

    private static String quote(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        for (char c : text.toCharArray()) {
            quoted.append(c < ' ' || c == '"' || c == '\\' ? String.format("\\u%04x", (int) c) : String.valueOf(c));
        }
        return quoted.append('"').toString();
    }
}
