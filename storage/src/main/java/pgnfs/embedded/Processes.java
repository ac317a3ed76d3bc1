package pgnfs.embedded;

import com.google.common.hash.Hashing;
import com.google.common.primitives.Longs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Optional;
import pgnfs.base.Disk;

/**
 * Finds the processes of one cluster.
 *
 * <p>The number in postmaster.pid proves nothing: after a crash it may be another program's, and in
 * a copy of the directory it is the original's. So the server runs under a cluster_name that is
 * derived from the directory's inode, which PostgreSQL shows in every process's command line.
 */
final class Processes {
  private static final boolean HAS_PROC = Files.exists(Path.of("/proc/self/cmdline"));

  private final Path pidFile;
  private final String clusterName;

  Processes(Path cluster) throws IOException {
    String inode =
        String.valueOf(Files.readAttributes(cluster, BasicFileAttributes.class).fileKey());
    this.pidFile = cluster.resolve("postmaster.pid");
    this.clusterName = "pgnfs-" + Hashing.farmHashFingerprint64().hashUnencodedChars(inode);
  }

  /** Names the set of processes that this one can see, which differs between containers. */
  static String namespace() throws IOException {
    Path link = Path.of("/proc/self/ns/pid");
    return Files.isSymbolicLink(link) ? Files.readSymbolicLink(link).toString() : "";
  }

  String clusterName() {
    return clusterName;
  }

  Optional<ProcessHandle> postmaster() throws IOException {
    return Disk.read(pidFile)
        .flatMap(text -> text.lines().findFirst())
        .map(Longs::tryParse)
        .filter(pid -> pid > 0)
        .flatMap(ProcessHandle::of)
        // One that was started by hand has the name only in its children's titles.
        .filter(
            p -> commandLine(p).contains(clusterName) || p.children().anyMatch(this::isBackend));
  }

  /**
   * Clears what a killed postmaster left. PostgreSQL itself still refuses to start while any old
   * process is attached to the cluster's shared memory.
   */
  void clearRemains() throws IOException {
    ProcessHandle.allProcesses().filter(this::isBackend).forEach(ProcessHandle::destroyForcibly);
    Files.deleteIfExists(pidFile);
  }

  private boolean isBackend(ProcessHandle process) {
    return commandLine(process).startsWith("postgres: " + clusterName + ":");
  }

  /** Empty for a process that has ended, even if nobody has reaped it. */
  private static String commandLine(ProcessHandle process) {
    if (!HAS_PROC) {
      return process.info().commandLine().orElse("");
    }
    try {
      // ProcessHandle would put the executable in place of the title.
      return Disk.read(Path.of("/proc/" + process.pid() + "/cmdline")).orElse("");
    } catch (IOException e) {
      return "";
    }
  }
}
