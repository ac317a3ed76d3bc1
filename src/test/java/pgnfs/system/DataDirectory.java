package pgnfs.system;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** The directory of an embedded database, and the PostgreSQL that may be running in it. */
record DataDirectory(Path path) implements AutoCloseable {
  /** The postmaster, if the directory names one and that is alive. */
  Optional<ProcessHandle> postmaster() throws IOException {
    Path pidFile = path.resolve("cluster/postmaster.pid");
    if (!Files.exists(pidFile)) {
      return Optional.empty();
    }
    return ProcessHandle.of(Long.parseLong(Files.readAllLines(pidFile).get(0)));
  }

  /** Sends SIGKILL to the postmaster alone, which leaves its backends as orphans. */
  void killPostgres() throws IOException {
    postmaster().orElseThrow().destroyForcibly();
  }

  String majorVersion() throws IOException {
    return Files.readString(path.resolve("cluster/PG_VERSION")).strip();
  }

  /** Stops a server that was left running, which also frees its shared memory. */
  @Override
  public void close() throws Exception {
    Optional<ProcessHandle> left = postmaster();
    if (left.isPresent()) {
      new ProcessBuilder("sh", "-c", "kill -INT " + left.get().pid()).start().waitFor();
      for (int i = 0;
          i < 3000 && Files.exists(path.resolve("cluster/postmaster.pid")) && left.get().isAlive();
          i++) {
        Thread.sleep(20);
      }
    }
  }

  @Override
  public String toString() {
    return path.toString();
  }
}
