package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import java.util.List;
import pgnfs.bench.rig.Clients;
import pgnfs.bench.rig.Contents;
import pgnfs.bench.rig.Handle;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.SqlSession;

/**
 * The space that files take in a new volume, with no command given after they were written.
 *
 * @param stored of their contents, as {@code pgnfs volume list} shows it
 * @param growth of the database's files, so with inodes, names, indexes and the slack in pages
 */
record Footprint(long stored, long growth) {
  /** Writes the files and reads each back. The options are those of {@code pgnfs volume create}. */
  static Footprint of(Rig rig, String volume, List<Contents> files, int writers, String... options)
      throws Exception {
    rig.createVolume(volume, options);
    try (Clients clients = rig.clients(volume, writers);
        SqlSession sql = rig.sql()) {
      long before = sql.databaseBytes();
      clients.share(
          files.size(),
          (mount, number) -> {
            Handle file = mount.put(mount.root(), "f" + number, files.get(number));
            verify(mount.read(file) == files.get(number).checksum(), "a file has wrong contents");
          });
      return new Footprint(rig.storedBytes(volume), sql.databaseBytes() - before);
    }
  }
}
