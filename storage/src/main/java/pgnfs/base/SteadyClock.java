package pgnfs.base;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.UUID;

/** A wall clock with a monotonic one beside it, which shows when the first jumps. */
public interface SteadyClock extends InstantSource {
  /** A monotonic clock's reading. Two can be compared only if they are of the same boot. */
  record Uptime(String boot, long nanos) {
    private static final String BOOT = bootId();

    /** On Linux, all processes of one boot share the clock behind {@link System#nanoTime}. */
    private static String bootId() {
      try {
        return Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip();
      } catch (IOException e) {
        return UUID.randomUUID().toString();
      }
    }
  }

  Uptime uptime();

  /** Reads the monotonic clock beside a wall clock: its own, or else this machine's. */
  static Uptime uptimeBeside(InstantSource wall) {
    return wall instanceof SteadyClock steady
        ? steady.uptime()
        : new Uptime(Uptime.BOOT, System.nanoTime());
  }
}
