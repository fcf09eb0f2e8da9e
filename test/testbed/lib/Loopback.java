package java.net;

/** Runs a main class with its listeners on loopback. Hive 3.1's servers listen on every address, whatever their settings say. */
public class Loopback {
  public static void main(String[] args) throws Exception {
    ServerSocket.setSocketFactory(() -> new SocksSocketImpl() {
      protected void bind(InetAddress any, int port) throws java.io.IOException {
        super.bind(InetAddress.getLoopbackAddress(), port);
      }
    });
    ClassLoader.getSystemClassLoader().loadClass(args[0]).getMethod("main", String[].class).invoke(null, (Object) new String[0]);
  }
}
