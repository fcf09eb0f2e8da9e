package howdah;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.RunningJob;
import org.apache.hadoop.mapred.pipes.Submitter;

/**
 * Submits the MapReduce job that action.xml describes. The arguments are the kind of job, the configuration class or
 * nothing, and whether to wait for the job and write its counters.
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
        if (Boolean.parseBoolean(args[2])) {
            while (!job.isComplete()) {
                Thread.sleep(50);
            }
            if (!job.isSuccessful()) {
                throw new IOException(job.getID() + " failed; the action's standard output has the cause");
            }
            Stats.write("MAP_REDUCE", Stats.groups(job.getCounters(), Long::valueOf));
        }
    }
}
