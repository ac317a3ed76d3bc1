package pgnfs.observe;

import java.lang.management.ManagementFactory;
import java.lang.management.RuntimeMXBean;
import java.time.Instant;
import java.util.Objects;

/** Which process this is. Its fields are those of the JSON that docs/monitoring.md promises. */
public record Identity(
    String server, String host, long pid, String version, String engine, Instant started) {
  public static Identity ofThisProcess(String server, String engine) {
    RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
    String pidAtHost = runtime.getName();
    return new Identity(
        server,
        pidAtHost.substring(pidAtHost.indexOf('@') + 1),
        runtime.getPid(),
        versionOfJar(),
        engine,
        Instant.ofEpochMilli(runtime.getStartTime()));
  }

  /** Reads the version from the jar's manifest. */
  public static String versionOfJar() {
    String version = Identity.class.getPackage().getImplementationVersion();
    return Objects.requireNonNullElse(version, "(not packaged)");
  }
}
