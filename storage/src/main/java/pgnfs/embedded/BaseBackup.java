package pgnfs.embedded;

import com.google.common.io.ByteStreams;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.slf4j.LoggerFactory;

/**
 * Copies a running cluster by PostgreSQL's low-level backup API. The files change meanwhile, and
 * the copy is made whole at its first start, by the log that is packed last.
 */
final class BaseBackup {
  /** What belongs to the running server, and not to the data. */
  private static final Pattern LEFT_OUT =
      Pattern.compile(
          "postmaster\\.(pid|opts)|backup_label.*|server\\.log.*|(.*/)?(pgsql_tmp|pg_internal\\.init).*"
              + "|pg_(wal|replslot|dynshmem|notify|serial|snapshots|stat_tmp|subtrans)/.*");

  private static final Pattern SETTINGS = Pattern.compile("postgresql(\\.auto)?\\.conf");
  private static final Pattern SEGMENT = Pattern.compile("[0-9A-F]{24}");
  private static final int BUFFER_BYTES = 1 << 20;

  private final Path dataDirectory;
  private final Path cluster;
  private final TarArchiveOutputStream tar;
  private final byte[] buffer = new byte[BUFFER_BYTES];

  BaseBackup(Path dataDirectory, Path cluster, OutputStream out) {
    this.dataDirectory = dataDirectory;
    this.cluster = cluster;
    tar = new TarArchiveOutputStream(out);
    tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_POSIX);
    tar.setBigNumberMode(TarArchiveOutputStream.BIGNUMBER_POSIX);
  }

  /** The connection must be closed afterwards, which drops the slot. */
  void write(Connection connection, Path passwordFile) throws IOException, SQLException {
    try (Statement sql = connection.createStatement()) {
      sql.execute("SET statement_timeout = 0; SET idle_session_timeout = 0");
      // The slot keeps the log from being recycled before it is copied.
      sql.execute(
          "SELECT pg_create_physical_replication_slot('pgnfs_backup_' || pg_backend_pid(), true, true)");
      // The name is that of the segment which holds the byte before the position.
      String first = one(sql, "SELECT pg_walfile_name(pg_backup_start('pgnfs', true) + 1)").get(0);
      addTree(cluster);
      List<String> end =
          one(sql, "SELECT pg_walfile_name(lsn), labelfile FROM pg_backup_stop(false)");
      // The label comes before the log, so that an archive which is cut short cannot start.
      addBytes(cluster.resolve("backup_label"), end.get(1).getBytes(StandardCharsets.UTF_8));
      addLog(first, end.get(0));
      sql.execute("SELECT"); // The session has lasted, and so has its slot.
      addFile(passwordFile);
    }
    tar.finish();
  }

  private static List<String> one(Statement sql, String query) throws SQLException {
    try (ResultSet row = sql.executeQuery(query)) {
      row.next();
      List<String> values = new ArrayList<>();
      for (int column = 1; column <= row.getMetaData().getColumnCount(); column++) {
        values.add(row.getString(column));
      }
      return values;
    }
  }

  private void addTree(Path path) throws IOException {
    if (LEFT_OUT.matcher(cluster.relativize(path).toString()).matches()) {
      return;
    }
    if (Files.isSymbolicLink(path) && path.startsWith(cluster.resolve("pg_tblspc"))) {
      throw new IOException("the database has a tablespace, so use pg_basebackup");
    }
    try {
      if (Files.isDirectory(path)) {
        begin(path, "/", 0700, 0);
        tar.closeArchiveEntry();
        try (DirectoryStream<Path> children = Files.newDirectoryStream(path)) {
          for (Path child : children) {
            addTree(child);
          }
        }
      } else if (SETTINGS.matcher(cluster.relativize(path).toString()).matches()) {
        addSettings(path);
      } else {
        addFile(path);
      }
    } catch (NoSuchFileException e) {
      LoggerFactory.getLogger(BaseBackup.class)
          .debug("{} was dropped, as the log will say.", path, e);
    }
  }

  /** A copy that archived would put its log under the names that the original has yet to use. */
  private void addSettings(Path file) throws IOException {
    String settings = Files.readString(file, StandardCharsets.ISO_8859_1);
    if (settings.contains("archive_mode")) {
      settings +=
          "\n# This is a copy, which must not write to the original's archive.\narchive_mode = off\n";
    }
    addBytes(file, settings.getBytes(StandardCharsets.ISO_8859_1));
  }

  private void addLog(String first, String last) throws IOException {
    try (DirectoryStream<Path> files = Files.newDirectoryStream(cluster.resolve("pg_wal"))) {
      for (Path file : files) {
        String name = String.valueOf(file.getFileName());
        boolean isNeeded =
            SEGMENT.matcher(name).matches()
                && name.compareTo(first) >= 0
                && name.compareTo(last) <= 0;
        if (isNeeded || name.endsWith(".history")) {
          addFile(file);
        }
      }
    }
  }

  /** A file that shrinks meanwhile is filled with zeros. The log will cut it again. */
  private void addFile(Path file) throws IOException {
    long left = Files.size(file);
    try (InputStream in = Files.newInputStream(file)) {
      begin(file, "", 0600, left);
      while (left > 0) {
        int length = (int) Math.min(left, buffer.length);
        Arrays.fill(buffer, ByteStreams.read(in, buffer, 0, length), length, (byte) 0);
        tar.write(buffer, 0, length);
        left -= length;
      }
    }
    tar.closeArchiveEntry();
  }

  private void addBytes(Path file, byte[] contents) throws IOException {
    begin(file, "", 0600, contents.length);
    tar.write(contents);
    tar.closeArchiveEntry();
  }

  private void begin(Path path, String suffix, int mode, long size) throws IOException {
    var entry = new TarArchiveEntry(dataDirectory.relativize(path) + suffix);
    entry.setMode(mode);
    entry.setSize(size);
    tar.putArchiveEntry(entry);
  }
}
