package howdah;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.LongFunction;
import org.apache.hadoop.mapred.Counters;

/** Writes the JSON that hadoop:counters reads. */
final class Stats {
    private Stats() {}

    static Map<String, Object> groups(Counters counters, LongFunction<Object> form) {
        Map<String, Object> groups = new LinkedHashMap<>();
        for (Counters.Group group : counters) {
            Map<String, Object> values = new LinkedHashMap<>();
            for (Counters.Counter counter : group) {
                values.put(counter.getName(), form.apply(counter.getValue()));
            }
            groups.put(group.getName(), values);
        }
        return groups;
    }

    static void write(String actionType, Map<String, Object> stats) throws IOException {
        stats.put("ACTION_TYPE", actionType);
        Files.write(new File(System.getProperty("oozie.action.stats.properties")).toPath(), json(stats).getBytes(StandardCharsets.UTF_8));
    }

    private static String json(Object value) {
        if (value instanceof Map) {
            StringJoiner members = new StringJoiner(",", "{", "}");
            for (Map.Entry<?, ?> member : ((Map<?, ?>) value).entrySet()) {
                members.add(json(String.valueOf(member.getKey())) + ":" + json(member.getValue()));
            }
            return members.toString();
        }
        if (!(value instanceof String)) {
            return String.valueOf(value);
        }
        StringBuilder quoted = new StringBuilder("\"");
        for (char c : ((String) value).toCharArray()) {
            quoted.append(c < ' ' || c == '"' || c == '\\' ? String.format("\\u%04x", (int) c) : String.valueOf(c));
        }
        return quoted.append('"').toString();
    }
}
