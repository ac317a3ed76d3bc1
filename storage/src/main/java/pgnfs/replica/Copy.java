package pgnfs.replica;

import com.google.common.base.Ascii;
import com.google.common.collect.Streams;
import java.security.SecureRandom;
import java.sql.SQLException;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import pgnfs.base.Bytes;
import pgnfs.base.UserError;
import pgnfs.db.Sql;
import pgnfs.db.SqlState;
import pgnfs.fs.VolumeId;
import pgnfs.fs.VolumeName;
import pgnfs.model.Author;
import pgnfs.model.Inode;
import pgnfs.store.InodeRow;
import pgnfs.store.RowList;
import pgnfs.store.VolumePolicy;

/** The volume that is copied to. Its session has a lock that keeps a second replication out. */
record Copy(Link link, VolumeName name, long id, long pool) {
  private static final SecureRandom RANDOM = new SecureRandom();

  /** The session of a process that was killed may take a moment to end. */
  private static final String LOCK =
      "SELECT pg_advisory_lock(copy_lock(?)) FROM set_config('lock_timeout', '5s', true)";

  static Optional<Copy> find(Link link, VolumeName name) {
    return link.run(
        sql ->
            sql.first(
                "SELECT id, pool_id FROM volume WHERE name = ?",
                row -> new Copy(link, name, row.getLong(1), row.getLong(2)),
                name.value()));
  }

  /** Makes an empty copy, whose root only root can enter. */
  static Copy create(Link link, VolumeName name, String server, VolumePolicy policy) {
    return link.atomically(sql -> create(link, name, server, policy, OptionalLong.empty()));
  }

  private static Copy create(
      Link link, VolumeName name, String server, VolumePolicy policy, OptionalLong sharedPool)
      throws SQLException {
    Sql sql = link.sql();
    var id = new VolumeId(RANDOM.nextLong());
    var root = new RowList();
    // The root that comes must look newer to a client.
    InodeRow.write(root, id, Inode.newRoot(id, 0, 0, 0700, Instant.EPOCH), 1, Author.UNKNOWN);
    if (!sql.isTrue(
        "SELECT create_volume(?, ?, ?, now_nanos(), (?::inode[])[1])",
        id.value(),
        name.value(),
        server,
        root.toText())) {
      throw new UserError(UserError.Code.BUSY, "A volume named " + name + " was made meanwhile.");
    }
    var copy = new Copy(link, name, id.value(), sharedPool.orElse(id.value()));
    sql.execute(
        "UPDATE volume SET max_bytes = ?, max_files = ?, compression = ?, dedup = ?, relatime = ?, snapshot_dir = ? WHERE id = ?",
        policy.maxBytes(),
        policy.maxFiles(),
        Ascii.toLowerCase(policy.compression().name()),
        policy.dedup(),
        policy.relatime(),
        policy.snapshotDirectory(),
        copy.id);
    sql.execute("SELECT begin_copy(?, ?, ?)", copy.id, copy.marks().empty(), copy.pool);
    return copy;
  }

  /** Gives this volume another name, and its own to an empty copy that can use its contents. */
  Copy startOver(VolumeName aside, String server, VolumePolicy policy) {
    link.run(
        sql ->
            sql.execute("UPDATE blob SET indexed = true WHERE pool_id = ? AND NOT indexed", pool));
    return link.atomically(
        sql -> {
          sql.execute("SELECT rename_volume(?, ?, now_nanos())", name.value(), aside.value());
          sql.execute("DELETE FROM incoming WHERE volume_id = ?", id);
          return create(link, name, server, policy, OptionalLong.of(pool));
        });
  }

  Marks marks() {
    return new Marks(id);
  }

  void lock() {
    link.run(
        sql -> {
          try {
            // A transaction stays open while its contents come from the source.
            sql.script("SET idle_in_transaction_session_timeout = '10min'");
            sql.execute(LOCK, id);
            return sql.execute("SELECT catch_up_for_copy(?)", id);
          } catch (SQLException e) {
            if (SqlState.of(e) == SqlState.LOCK_NOT_AVAILABLE) {
              throw new UserError(
                  UserError.Code.BUSY, "Another replication to " + name + " is running.");
            }
            throw e;
          }
        });
  }

  Map<String, Snapshot> snapshots() {
    return Snapshot.allOf(link, id);
  }

  /** Returns the end of a sentence about why this cannot move on from a mark. */
  Optional<String> problem(String mark) {
    return link.run(
        sql ->
            sql.first(
                "SELECT p FROM copy_problem(?, ?) p WHERE p IS NOT NULL",
                row -> row.getString(1),
                id,
                mark));
  }

  /** Returns the mark of a step that was begun and not finished. */
  Optional<String> unfinishedStep() {
    return link.run(
        sql ->
            sql.first(
                "SELECT convert_from(name, 'UTF8') FROM incoming WHERE volume_id = ? AND kind = 0",
                row -> row.getString(1),
                id));
  }

  void beginStep(String mark) {
    link.run(sql -> sql.execute("SELECT begin_step(?, ?)", id, mark));
  }

  /** Returns the last key of a kind that has arrived. */
  Change.Key progress(Change.Kind kind) {
    String query =
        """
        SELECT inode_id, start, name
          FROM incoming
         WHERE volume_id = ? AND kind = ?
         ORDER BY inode_id DESC, start DESC, name DESC
         LIMIT 1""";
    return link.run(sql -> sql.first(query, Change.Key::read, id, kind.number))
        .orElse(Change.Key.BEFORE_ALL);
  }

  /**
   * Stores rows in one transaction, with those of their blobs that are not here yet. A crash may
   * lose the last such transactions, and the step then goes on from those before.
   */
  void take(
      Change.Kind kind,
      List<Change> rows,
      Function<List<Change.BlobId>, List<Change.Contents>> source) {
    link.atomically(
        sql -> {
          Map<Change.BlobId, Long> blobs =
              obtain(
                  rows.stream().map(Change::blob).filter(Objects::nonNull).distinct().toList(),
                  source);
          return sql.execute(
              """
              INSERT INTO incoming
              SELECT ?, ?, inode_id, start, name, version, nullif(blob_id, 0)
                FROM set_config('synchronous_commit', 'off', true),
                     unnest(?::bigint[], ?::bigint[], ?::bytea[], ?::text[], ?::bigint[]) r (inode_id, start, name, version, blob_id)""",
              id,
              kind.number,
              rows.stream().mapToLong(row -> row.key().inode()).toArray(),
              rows.stream().mapToLong(row -> row.key().start()).toArray(),
              arrayOf(rows, row -> row.key().name()),
              rows.stream().map(Change::version).toArray(String[]::new),
              rows.stream().mapToLong(row -> blobs.getOrDefault(row.blob(), 0L)).toArray());
        });
  }

  /** Shows all that has arrived, durably, as the given snapshots. The first is the new mark. */
  void finishStep(String oldMark, List<Snapshot> snapshots) {
    link.run(
        sql ->
            sql.execute(
                "SELECT finish_step(?, ?, ?, ?, ?, ?)",
                id,
                oldMark,
                snapshots.stream().map(Snapshot::name).toArray(String[]::new),
                snapshots.stream().mapToLong(Snapshot::changeSet).toArray(),
                snapshots.stream().mapToLong(Snapshot::time).toArray(),
                snapshots.stream().mapToLong(Snapshot::schedule).toArray()));
  }

  void drop(List<String> snapshots) {
    if (!snapshots.isEmpty()) {
      link.run(
          sql -> sql.execute("SELECT drop_snapshots(?, ?)", id, snapshots.toArray(String[]::new)));
    }
  }

  /** Returns once NFS shows all that was put in place. */
  void sync() {
    link.run(sql -> sql.execute("SELECT pgnfs.sync(?)", name.value()));
  }

  /** Returns the id here of each of the source's blobs. */
  private Map<Change.BlobId, Long> obtain(
      List<Change.BlobId> wanted, Function<List<Change.BlobId>, List<Change.Contents>> source)
      throws SQLException {
    Map<Change.BlobId, Long> ids = new HashMap<>();
    if (wanted.isEmpty()) {
      return ids;
    }
    List<Long> found =
        link.sql()
            .list(
                "SELECT blob_with(?, checksum, codec) FROM unnest(?::bytea[], ?::integer[]) b (checksum, codec)",
                row -> row.getLong(1),
                pool,
                arrayOf(wanted, Change.BlobId::checksum),
                wanted.stream().mapToInt(Change.BlobId::codec).toArray());
    Streams.forEachPair(wanted.stream(), found.stream(), ids::put);
    List<Change.BlobId> missing =
        wanted.stream().filter(blob -> ids.getOrDefault(blob, 0L) == 0).toList();
    if (!missing.isEmpty()) {
      Streams.forEachPair(missing.stream(), store(source.apply(missing)).stream(), ids::put);
    }
    return ids;
  }

  private List<Long> store(List<Change.Contents> blobs) throws SQLException {
    link.sql()
        .execute(
            "SELECT require_disk(?)",
            blobs.stream().mapToLong(each -> each.stored().length()).sum());
    return link.sql()
        .list(
            """
        SELECT take_blob(?, length, codec, checksum, sums, stored)
          FROM unnest(?::integer[], ?::integer[], ?::bytea[], ?::bytea[], ?::bytea[]) b (length, codec, checksum, sums, stored)""",
            row -> row.getLong(1),
            id,
            blobs.stream().mapToInt(each -> each.blob().length()).toArray(),
            blobs.stream().mapToInt(each -> each.blob().codec()).toArray(),
            arrayOf(blobs, each -> each.blob().checksum()),
            arrayOf(blobs, Change.Contents::sums),
            arrayOf(blobs, Change.Contents::stored));
  }

  private static <T> byte[][] arrayOf(List<T> values, Function<T, Bytes> part) {
    return values.stream().map(part).map(Bytes::toArray).toArray(byte[][]::new);
  }
}
