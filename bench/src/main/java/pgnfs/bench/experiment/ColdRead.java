package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import pgnfs.bench.figure.Grid;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Samples;
import pgnfs.bench.figure.Target;
import pgnfs.bench.layout.Scratch;
import pgnfs.bench.rig.Contents;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Endpoint;
import pgnfs.bench.rig.Handle;
import pgnfs.bench.rig.Mount;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.Server;
import pgnfs.bench.rig.Variant;

/**
 * Reads one file's blobs through pgnfs with its caches just emptied, and straight from their table.
 */
final class ColdRead implements Experiment {
  private static final int FILE_MEBIBYTES = 256;
  private static final int PASSES = 3;
  private static final String BARE = "bare JDBC";

  @Override
  public String name() {
    return "cold-read";
  }

  @Override
  public String question() {
    return "How near to bare JDBC is a sequential read that misses the cache?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    Server server = rig.lab().server(Variant.STRICT);
    Endpoint volume = server.volume("cold");
    Contents contents = Contents.random((long) effort.count(FILE_MEBIBYTES) * Load.MIB);
    try (Mount mount = volume.mount();
        var scratch = new Scratch(server.address())) {
      Handle file = mount.put(mount.root(), "file", contents);
      Grid grid =
          effort.compare(
              List.of(volume.name(), BARE),
              side -> {
                Samples passes =
                    Samples.take(
                        PASSES,
                        () -> {
                          server.dropCaches();
                          return side.equals(BARE)
                              ? bare(scratch, volume, contents)
                              : Load.readRate(volume, file, contents);
                        });
                return Map.of("MiB/s", passes.median());
              });
      grid.divide(volume.name(), BARE, row -> Target.floor(0.6));
      report.add(grid.table("A cold read from start to end", "Figure", null));
    }
  }

  /** One query for each blob, on one connection, with no checksum verified. */
  private static double bare(Scratch scratch, Endpoint volume, Contents contents)
      throws SQLException {
    long start = System.nanoTime();
    long bytes = 0;
    try (PreparedStatement extents =
            scratch.prepare(
                """
                SELECT volume_id, blob_id
                  FROM pgnfs_store.extent
                 WHERE volume_id = (SELECT id FROM pgnfs_store.volume WHERE name = ?)
                 ORDER BY inode_id, start""",
                volume.volume());
        PreparedStatement blob =
            scratch.prepare(
                "SELECT coalesce(plain, packed) FROM pgnfs_store.blob WHERE pool_id = ? AND id = ?");
        ResultSet extent = extents.executeQuery()) {
      while (extent.next()) {
        blob.setLong(1, extent.getLong(1));
        blob.setLong(2, extent.getLong(2));
        try (ResultSet row = blob.executeQuery()) {
          verify(row.next(), "a blob is missing");
          bytes += row.getBytes(1).length;
        }
      }
    }
    verify(bytes == contents.size(), "the blobs have %s bytes", bytes);
    return Load.mebibytes(bytes) * 1e9 / (System.nanoTime() - start);
  }
}
