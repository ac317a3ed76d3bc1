package pgnfs.embedded;

import static java.util.Objects.requireNonNull;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Optional;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.tukaani.xz.XZInputStream;
import pgnfs.base.Disk;

/** The PostgreSQL that the build packed into the jar for its own platform. */
final class Bundle {
  static final int MAJOR = 18;

  /** Matches the version in the pom, so that a newer jar unpacks its own. */
  private static final String DIRECTORY = "postgresql-" + MAJOR + ".7.0";

  /** Root's data directory may be closed to the account, which must reach programs by path. */
  private static final Path ROOT_CACHE = Path.of("/var/cache/pgnfs");

  private Bundle() {}

  /** Unpacks once and returns the directory of programs, or nothing on another platform. */
  static Optional<Path> unpackFor(Path dataDirectory) throws IOException {
    URL archive = Bundle.class.getResource("/postgres-" + platform() + ".txz");
    if (archive == null) {
      return Optional.empty();
    }
    Path home = (Account.isRoot() ? ROOT_CACHE : dataDirectory).resolve(DIRECTORY);
    if (!Files.exists(home)) {
      install(archive, home);
    }
    return Optional.of(home.resolve("bin"));
  }

  private static String platform() {
    String system = System.getProperty("os.name").startsWith("Mac") ? "darwin" : "linux";
    String processor = System.getProperty("os.arch");
    return system + "-" + processor.replace("amd64", "x86_64").replace("aarch64", "arm_64");
  }

  private static void install(URL archive, Path home) throws IOException {
    Path parent = requireNonNull(home.getParent());
    createReadable(parent);
    Path staging = Files.createTempDirectory(parent, "unpacking-");
    try (InputStream packed = new BufferedInputStream(archive.openStream());
        var tar = new TarArchiveInputStream(new XZInputStream(packed))) {
      for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
        extract(entry, tar, staging);
      }
      Disk.setMode(staging, "rwxr-xr-x");
      Disk.syncTree(staging);
      Files.move(staging, home, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      Disk.deleteTree(staging);
      // Root's cache is shared, so a process with another data directory may have been first.
      if (!Files.exists(home)) {
        throw e;
      }
    }
  }

  private static void extract(TarArchiveEntry entry, InputStream contents, Path top)
      throws IOException {
    Path path = entry.resolveIn(top);
    if (entry.isDirectory()) {
      createReadable(path);
      return;
    }
    createReadable(requireNonNull(path.getParent()));
    if (entry.isSymbolicLink()) {
      Files.createSymbolicLink(path, Path.of(entry.getLinkName()));
    } else {
      Files.copy(contents, path);
      Disk.setMode(path, (entry.getMode() & 0100) == 0 ? "rw-r--r--" : "rwxr-xr-x");
    }
  }

  /** Makes the missing directories of a path readable by all, whatever the umask. */
  private static void createReadable(Path directory) throws IOException {
    if (!Files.isDirectory(directory)) {
      createReadable(requireNonNull(directory.getParent()));
      Disk.setMode(Files.createDirectories(directory), "rwxr-xr-x");
    }
  }
}
