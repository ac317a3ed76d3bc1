package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import pgnfs.bench.figure.Samples;
import pgnfs.bench.rig.Contents;
import pgnfs.bench.rig.Endpoint;
import pgnfs.bench.rig.Handle;
import pgnfs.bench.rig.Mount;

/** Sizes and work that several experiments share. */
final class Load {
  static final int KIB = 1 << 10;
  static final int MIB = 1 << 20;
  static final long GIB = 1 << 30;

  /** Far more clients than cores, as in the other figures of the manual. */
  static final int MANY_CLIENTS = 16;

  /** One of a number of like pieces of work. */
  @FunctionalInterface
  interface Step {
    void run(int number) throws Exception;
  }

  private Load() {}

  /** Does so many steps, and returns the steps per second. */
  static double rate(int count, Step step) throws Exception {
    return count
        / Samples.seconds(
            () -> {
              for (int number = 0; number < count; number++) {
                step.run(number);
              }
            });
  }

  /** Reads and verifies a file, and returns the MiB per second. */
  static double readRate(Endpoint server, Handle file, Contents contents) throws Exception {
    long checksum = contents.checksum();
    try (Mount mount = server.mount()) {
      return mebibytes(contents.size())
          / Samples.seconds(
              () -> verify(mount.read(file) == checksum, "a file has wrong contents"));
    }
  }

  static Handle newDirectory(Mount mount) throws IOException {
    return mount.makeDirectory(mount.root(), newName());
  }

  /** Returns the directories /0, /1 and so on, and makes those that are missing. */
  static List<Handle> numberedDirectories(Mount mount, int count) throws IOException {
    List<Handle> directories = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      String name = Integer.toString(i);
      Optional<Handle> found = mount.lookup(mount.root(), name);
      directories.add(found.isPresent() ? found.get() : mount.makeDirectory(mount.root(), name));
    }
    return directories;
  }

  /** A name that no file has, in this run or an earlier one. */
  static String newName() {
    return Long.toHexString(ThreadLocalRandom.current().nextLong());
  }

  static void putSmallFile(Mount mount, Handle directory, String name) throws IOException {
    mount.put(directory, name, Contents.random(4 * KIB));
  }

  static double mebibytes(long bytes) {
    return bytes / (double) MIB;
  }
}
