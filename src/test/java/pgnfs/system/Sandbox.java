package pgnfs.system;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import pgnfs.launch.Child;
import pgnfs.launch.Outcome;
import pgnfs.testing.TestDatabase;

/**
 * A temporary directory, and the processes and databases of a test. Closing it removes them all.
 */
final class Sandbox implements AutoCloseable {
  private final Path directory;
  private final Deque<AutoCloseable> resources = new ArrayDeque<>();

  Sandbox() {
    try {
      directory = Files.createTempDirectory("pgnfs-system-");
      // Some tests act as another user.
      Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    add(() -> MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE));
  }

  Path path(String name) {
    return directory.resolve(name);
  }

  <T extends AutoCloseable> T add(T resource) {
    resources.push(resource);
    return resource;
  }

  TestDatabase database() {
    return add(TestDatabase.create());
  }

  TestDatabase emptyDatabase() {
    return add(TestDatabase.createEmpty());
  }

  DataDirectory dataDirectory(String name) {
    return add(new DataDirectory(path(name)));
  }

  Child start(List<String> command, Map<String, String> variables) throws IOException {
    var builder = new ProcessBuilder(command).directory(directory.toFile());
    return add(new Child(builder, variables, directory));
  }

  Outcome run(String... command) throws Exception {
    return start(List.of(command), Map.of()).finish();
  }

  @Override
  public void close() throws Exception {
    while (!resources.isEmpty()) {
      resources.pop().close();
    }
  }
}
