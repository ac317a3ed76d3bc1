package pgnfs.maintenance;

import java.time.Duration;

/** Is told how maintenance fares. */
public interface Observer {
  default void finished(Task task, Duration took, long freedBytes) {}

  default void failed(Task task) {}
}
