package pgnfs.bench.experiment;

import java.io.IOException;
import java.util.concurrent.ThreadLocalRandom;
import pgnfs.bench.rig.Contents;
import pgnfs.bench.rig.Handle;
import pgnfs.bench.rig.Mount;

/** Sizes and work that several experiments share. */
final class Load {
  static final int KIB = 1 << 10;
  static final int MIB = 1 << 20;
  static final long GIB = 1 << 30;

  /** Far more clients than cores, as in the other figures of the manual. */
  static final int MANY_CLIENTS = 16;

  private Load() {}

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
