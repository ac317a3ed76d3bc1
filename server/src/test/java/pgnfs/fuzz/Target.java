package pgnfs.fuzz;

import java.util.List;
import pgnfs.base.Bytes;

/** What Jazzer needs beside a class's static {@code fuzzerTestOneInput}. */
record Target(Class<?> type, List<Bytes> seeds) {
  @Override
  public String toString() {
    return type.getSimpleName();
  }
}
