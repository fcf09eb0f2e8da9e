package example;

import java.io.File;
import java.io.FileOutputStream;
import java.io.OutputStream;
import java.util.Properties;

/** Reports what a java action sees, or ends as its first argument says. It needs only the JDK. */
public class Probe {
    public static void main(String[] args) throws Exception {
        if (args[0].equals("throw")) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> System.err.println(new String(new char[20000]).replace('\0', 'x'))));
            throw new IllegalStateException("no données\nfor today");
        }
        if (args[0].equals("halt")) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> Runtime.getRuntime().halt(300)));
            return;
        }
        if (args[0].equals("exit")) {
            System.exit(Integer.parseInt(args[1]));
        }
        new Thread(() -> {
            while (true) {
                java.util.concurrent.locks.LockSupport.park();
            }
        }).start();
        Properties seen = new Properties();
        seen.put("args", String.join("|", args));
        seen.put("action", System.getProperty("oozie.action.id"));
        seen.put("option", System.getProperty("option"));
        seen.put("variable", System.getenv("GREETING"));
        seen.put("conf", String.valueOf(new File(System.getProperty("oozie.action.conf.xml")).isFile()));
        seen.put("commandLine", System.getProperty("sun.java.command"));
        seen.put("overSharelib", origin("example.Clash"));
        seen.put("overHadoop", origin("org.apache.hadoop.util.PrintJarMainClass"));
        try (OutputStream out = new FileOutputStream(System.getProperty("oozie.action.output.properties"))) {
            seen.store(out, null);
        }
    }

    private static String origin(String name) throws Exception {
        return new File(Class.forName(name).getProtectionDomain().getCodeSource().getLocation().toURI()).getName();
    }
}
