package howdah;

import java.io.File;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.security.Permission;
import java.util.Arrays;

/** Runs an action's main class. It needs only the JDK. The Go package beside it writes its input and reads its verdict. */
public final class Main {
    private static final String ARGUMENTS = "howdah/arguments";
    private static final String VERDICT = "howdah: the main class ";
    /** In characters, so that the verdict fits in the end of standard error that the launcher keeps. */
    private static final int MAX_MESSAGE = 2000;
    private static final PrintStream STDERR = System.err;

    private Main() {}

    public static void main(String[] args) {
        try {
            System.setProperty("oozie.job.launch.time", Long.toString(System.currentTimeMillis()));
            addHadoopDefaults();
            if (System.getProperty("java.specification.version").matches("1\\.8|9|1[0-6]")) {
                ExitWatch.install();
            }
            Method main = load(args[0]).getMethod("main", String[].class);
            main.setAccessible(true);
            main.invoke(null, (Object) arguments());
        } catch (InvocationTargetException e) {
            threw(e.getCause());
        } catch (Throwable e) {
            threw(e);
        }
        // As in Oozie, the action ends when main returns, whatever threads still run.
        System.exit(0);
    }

    private static Class<?> load(String name) throws ClassNotFoundException {
        try {
            return Class.forName(name);
        } catch (ClassNotFoundException e) {
            throw new ClassNotFoundException("java.lang.ClassNotFoundException: Class " + name + " not found");
        }
    }

    /** Each argument ends in a NUL. */
    private static String[] arguments() throws Exception {
        String[] pieces = new String(Files.readAllBytes(new File(ARGUMENTS).toPath()), StandardCharsets.UTF_8).split("\0", -1);
        return Arrays.copyOf(pieces, pieces.length - 1);
    }

    /** Makes every new Configuration read propagation-conf.xml, after Hadoop's own files. */
    private static void addHadoopDefaults() throws Exception {
        Class<?> configuration = optional("conf.Configuration");
        if (configuration != null) {
            optional("hdfs.HdfsConfiguration");
            optional("yarn.conf.YarnConfiguration");
            optional("mapred.JobConf");
            configuration.getMethod("addDefaultResource", String.class).invoke(null, "propagation-conf.xml");
        }
    }

    private static Class<?> optional(String name) {
        try {
            return Class.forName("org.apache.hadoop." + name);
        } catch (ClassNotFoundException | NoClassDefFoundError e) {
            return null;
        }
    }

    private static void threw(Throwable thrown) {
        thrown.printStackTrace(STDERR);
        String message = thrown.getMessage() == null || thrown instanceof LinkageError ? thrown.toString() : thrown.getMessage();
        tell("threw: " + message.substring(0, Math.min(message.length(), MAX_MESSAGE)));
        System.exit(1);
    }

    /** Closes standard error, so that nothing that shutdown hooks print follows the verdict. */
    static void tell(String verdict) {
        byte[] line = ("\n" + VERDICT + verdict + "\n").getBytes(StandardCharsets.UTF_8);
        synchronized (STDERR) {
            STDERR.write(line, 0, line.length);
            STDERR.close();
        }
    }

    /** Reports a status that does not fit a process's eight bits, such as Hive's 40000, or its 10240, which would read as success. */
    static final class ExitWatch extends SecurityManager {
        static void install() {
            System.setSecurityManager(new ExitWatch());
        }

        @Override
        public void checkExit(int status) {
            if (status < 0 || status > 254) {
                tell("exited: " + status);
                // A halt may come from a shutdown hook, in which exit would wait for ever.
                if (new Throwable().getStackTrace()[1].getMethodName().equals("halt")) {
                    Runtime.getRuntime().halt(1);
                }
                System.exit(1);
            }
        }

        @Override
        public void checkPermission(Permission permission) {}

        @Override
        public void checkPermission(Permission permission, Object context) {}
    }
}
