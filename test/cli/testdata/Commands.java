import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.HashMap;
import java.util.Map;
import org.apache.oozie.cli.OozieCLI;
import org.json.simple.JSONValue;

/** Runs Apache Oozie's command line for each line of input, whose words have NULs between, and answers with a line of JSON. */
public class Commands {
    public static void main(String[] args) throws Exception {
        PrintStream results = new PrintStream(System.out, true, "UTF-8");
        BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line; (line = commands.readLine()) != null; ) {
            ByteArrayOutputStream stdout = new ByteArrayOutputStream(), stderr = new ByteArrayOutputStream();
            System.setOut(new PrintStream(stdout, true, "UTF-8"));
            System.setErr(new PrintStream(stderr, true, "UTF-8"));
            Map<String, Object> result = new HashMap<>();
            result.put("status", new OozieCLI().run(line.split("\0")) & 0xff);
            result.put("stdout", stdout.toString("UTF-8"));
            result.put("stderr", stderr.toString("UTF-8"));
            results.println(JSONValue.toJSONString(result));
        }
    }
}
