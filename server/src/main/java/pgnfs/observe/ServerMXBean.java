package pgnfs.observe;

/** What an operator can do through JMX, as {@code pgnfs:type=Server}. Failures are JDK classes. */
public interface ServerMXBean {
  String getName();

  String getVersion();

  String getState();

  /** Runs all maintenance now, PostgreSQL's VACUUM included, and returns what it freed. */
  String vacuum();

  void dropCaches();

  /** Does what SIGHUP does, and returns the rules. */
  String reloadExports();
}
