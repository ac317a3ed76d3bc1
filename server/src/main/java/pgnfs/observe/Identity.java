package pgnfs.observe;

import java.lang.management.ManagementFactory;
import java.lang.management.RuntimeMXBean;
import java.time.Instant;

/** Which process this is. Its fields are those of the JSON that docs/monitoring.md promises. */
public record Identity(
    String server, String host, long pid, String version, String engine, Instant started) {
  public static Identity ofThisProcess(String server, String version, String engine) {
    RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
    String pidAtHost = runtime.getName();
    return new Identity(
        server,
        pidAtHost.substring(pidAtHost.indexOf('@') + 1),
        runtime.getPid(),
        version,
        engine,
        Instant.ofEpochMilli(runtime.getStartTime()));
  }
}
