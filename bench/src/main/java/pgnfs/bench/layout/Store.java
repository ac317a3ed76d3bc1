package pgnfs.bench.layout;

import java.io.IOException;
import java.sql.SQLException;
import pgnfs.base.Bytes;

/** Keeps whole files, which are known by numbers. A call returns once it is committed. */
public interface Store {
  void write(int file, Bytes contents) throws IOException, SQLException;

  /** Returns the {@link Bytes#crc32c} of the contents. */
  int read(int file) throws IOException, SQLException;

  void delete(int file) throws IOException, SQLException;
}
