package pgnfs.maintenance;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.VolumeId;
import pgnfs.store.Space;

/** Is told how maintenance fares. */
public interface Observer {
  void finished(Task task, VolumeId volume, Duration took, long freedBytes, @Nullable Space space);

  void failed(Task task);
}
