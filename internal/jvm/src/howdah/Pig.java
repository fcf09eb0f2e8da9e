package howdah;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import org.apache.pig.PigRunner;
import org.apache.pig.tools.pigstats.JobStats;
import org.apache.pig.tools.pigstats.PigStats;

/** Runs Pig. The first argument says whether to write its statistics, under the names that Oozie gives them; the rest are Pig's. */
public final class Pig {
    private Pig() {}

    public static void main(String[] args) throws Exception {
        PigStats stats = PigRunner.run(Arrays.copyOfRange(args, 1, args.length), null);
        if (!stats.isSuccessful()) {
            System.err.println("FAILED: " + String.valueOf(stats.getErrorMessage()).trim().replace('\n', ' '));
            System.exit(PigRunner.ReturnCode.FAILURE);
        }
        // A script in Python or the like has no one graph of jobs.
        if (Boolean.parseBoolean(args[0]) && !stats.isEmbedded()) {
            Stats.write("PIG", script(stats));
        }
    }

    private static Map<String, Object> script(PigStats stats) {
        Map<String, Object> all = asText(
            "BYTES_WRITTEN", stats.getBytesWritten(),
            "DURATION", stats.getDuration(),
            "ERROR_CODE", stats.getErrorCode(),
            "ERROR_MESSAGE", stats.getErrorMessage(),
            "FEATURES", stats.getFeatures(),
            "HADOOP_VERSION", stats.getHadoopVersion(),
            "NUMBER_JOBS", stats.getNumberJobs(),
            "PIG_VERSION", stats.getPigVersion(),
            "PROACTIVE_SPILL_COUNT_OBJECTS", stats.getProactiveSpillCountObjects(),
            "PROACTIVE_SPILL_COUNT_RECORDS", stats.getProactiveSpillCountRecords(),
            "RECORD_WRITTEN", stats.getRecordWritten(),
            "RETURN_CODE", stats.getReturnCode(),
            "SCRIPT_ID", stats.getScriptId(),
            "SMM_SPILL_COUNT", stats.getSMMSpillCount());
        StringJoiner ids = new StringJoiner(",");
        for (JobStats job : stats.getJobGraph()) {
            ids.add(job.getJobId());
            all.put(job.getJobId(), job(job));
        }
        all.put("JOB_GRAPH", ids.toString());
        return all;
    }

    @SuppressWarnings("deprecation")
    private static Map<String, Object> job(JobStats job) {
        Map<String, Object> all = asText(
            "Alias", job.getAlias(),
            "AVG_MAP_TIME", job.getAvgMapTime(),
            "AVG_REDUCE_TIME", job.getAvgREduceTime(),
            "BYTES_WRITTEN", job.getBytesWritten(),
            "ERROR_MESSAGE", job.getErrorMessage(),
            "FEATURE", job.getFeature(),
            "HDFS_BYTES_WRITTEN", job.getHdfsBytesWritten(),
            "JOB_ID", job.getJobId(),
            "MAP_INPUT_RECORDS", job.getMapInputRecords(),
            "MAP_OUTPUT_RECORDS", job.getMapOutputRecords(),
            "MAX_MAP_TIME", job.getMaxMapTime(),
            "MAX_REDUCE_TIME", job.getMaxReduceTime(),
            "MIN_MAP_TIME", job.getMinMapTime(),
            "MIN_REDUCE_TIME", job.getMinReduceTime(),
            "NUMBER_MAPS", job.getNumberMaps(),
            "NUMBER_REDUCES", job.getNumberReduces(),
            "PROACTIVE_SPILL_COUNT_OBJECTS", job.getProactiveSpillCountObjects(),
            "PROACTIVE_SPILL_COUNT_RECS", job.getProactiveSpillCountRecs(),
            "RECORD_WRITTEN", job.getRecordWrittern(),
            "REDUCE_INPUT_RECORDS", job.getReduceInputRecords(),
            "REDUCE_OUTPUT_RECORDS", job.getReduceOutputRecords(),
            "SMMS_SPILL_COUNT", job.getSMMSpillCount());
        all.put("HADOOP_COUNTERS", job.getHadoopCounters() == null ? null : Stats.groups(job.getHadoopCounters(), Long::toString));
        all.put("MULTI_STORE_COUNTERS", job.getMultiStoreCounters());
        return all;
    }

    /** Takes names and values in turn. Oozie gives Pig's numbers as text. */
    private static Map<String, Object> asText(Object... pairs) {
        Map<String, Object> map = new LinkedHashMap<>();
        for (int i = 0; i < pairs.length; i += 2) {
            map.put((String) pairs[i], pairs[i + 1] == null ? null : pairs[i + 1].toString());
        }
        return map;
    }
}
