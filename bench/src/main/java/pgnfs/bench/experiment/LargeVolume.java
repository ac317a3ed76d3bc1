package pgnfs.bench.experiment;

import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Handle;
import pgnfs.bench.rig.Mount;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.SqlSession;

/**
 * A volume of directories /0, /1 and so on, each with as many small files 0, 1 and so on. Filling
 * one takes minutes, so the experiments that use them share a database.
 */
record LargeVolume(String volume, int files) {
  static final String DATABASE = "large-volumes";
  static final LargeVolume MILLION = new LargeVolume("1m", 1_000_000);
  static final List<LargeVolume> BOTH = List.of(new LargeVolume("100k", 100_000), MILLION);

  /** At any scale, ten changes can each have a directory. */
  private static final int LEAST_WIDTH = 10;

  int width(Effort effort) {
    return Math.max(LEAST_WIDTH, (int) Math.ceil(Math.sqrt(effort.count(files))));
  }

  /** Starts the names of its figures. */
  String label() {
    return String.format(Locale.ROOT, "%,d files: ", files);
  }

  /** Writes the first directory, and copies it as often as is still needed. */
  void fill(Rig rig, Effort effort) throws Exception {
    try (SqlSession sql = rig.sql()) {
      if (sql.number("SELECT count(*) FROM pgnfs.volumes() WHERE volume = ?", volume) == 0) {
        rig.createVolume(volume);
      }
      if (count(sql, "/") == 0) {
        sql.run(
            "SELECT pgnfs.write_text(?, '/0/' || n, 'file ' || n) FROM generate_series(0, ? - 1) n",
            volume,
            width(effort));
      }
      for (long i = count(sql, "/"); i < width(effort); i++) {
        sql.run("SELECT pgnfs.copy(?, '/0', ?)", volume, "/" + i);
      }
      sql.run("SELECT pgnfs.sync(?)", volume);
    }
  }

  List<Handle> directories(Rig rig, Effort effort) throws IOException {
    try (Mount mount = rig.mount(volume)) {
      return Load.numberedDirectories(mount, width(effort));
    }
  }

  /** Counts a directory's entries. */
  long count(SqlSession sql, String directory) throws SQLException {
    return sql.number("SELECT count(*) FROM pgnfs.list(?, ?)", volume, directory);
  }
}
