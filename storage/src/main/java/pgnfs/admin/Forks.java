package pgnfs.admin;

import java.security.SecureRandom;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Nanos;
import pgnfs.base.UserError;
import pgnfs.db.Database;
import pgnfs.db.Sql;
import pgnfs.fs.VolumeName;

/**
 * Makes volumes that start as a copy of another, and share its contents. The copy is made in many
 * short transactions on one connection, and maintenance deletes it if that ends before the last.
 */
public record Forks(Database database, InstantSource clock) {
  private static final Logger LOG = LoggerFactory.getLogger(Forks.class);
  private static final SecureRandom RANDOM = new SecureRandom();

  /** A volume at a point, or for null as it is now. */
  public record Source(VolumeName volume, @Nullable String point) {}

  /** Hears how far a fork has got. */
  public interface Progress {
    void copied(long files, long total);
  }

  /** A source by its volume's id, which no rename changes. */
  record Origin(long volume, @Nullable String point) {}

  /**
   * May refuse a fork once its origin is pinned, with that usage, and before anything is copied.
   */
  interface Check {
    void run(Sql sql, long bytes, long files) throws SQLException;
  }

  /** The last step of the transaction in which a fork appears. */
  interface Completion<T> {
    T run(Sql sql, long fork) throws SQLException;
  }

  private record Pinned(
      long volume, long position, long holder, long time, long bytes, long files) {}

  /** What has been copied, up to an inode number. */
  private record Copied(long last, long bytes, long files) {}

  /**
   * Makes a fork with its origin's settings, as changed by the given ones. It is writable unless
   * those say otherwise, and has no snapshots, schedules or grants.
   *
   * @return false if a fork of that origin has the name already
   * @throws UserError ALREADY_EXISTS if another volume has it, and NOT_FOUND if there is no such
   *     source
   */
  public boolean create(
      VolumeName name, Source source, String server, VolumeChange settings, Progress progress) {
    long origin =
        database.administer(
            sql -> sql.number("SELECT volume_for(?, false)", source.volume().value()));
    Optional<Long> namesakesOrigin =
        database.administer(
            sql ->
                sql.first(
                    "SELECT origin_id FROM volume WHERE name = ?",
                    row -> row.getLong(1),
                    name.value()));
    if (namesakesOrigin.isPresent()) {
      if (namesakesOrigin.get() != origin) {
        throw Catalog.taken(name);
      }
      return false;
    }
    Completion<Boolean> completion =
        (sql, fork) -> {
          settings.apply(sql, fork, now());
          return true;
        };
    return make(
        name,
        new Origin(origin, source.point()),
        server,
        (sql, bytes, files) -> {},
        progress,
        completion);
  }

  <T> T make(
      VolumeName name,
      Origin origin,
      String server,
      Check check,
      Progress progress,
      Completion<T> completion) {
    try (Connection connection = database.connect()) {
      var sql = new Sql(connection);
      Pinned pin = pin(sql, origin.volume(), origin.point());
      try {
        check.run(sql, pin.bytes(), pin.files());
        long fork = RANDOM.nextLong();
        sql.execute("SELECT pg_advisory_lock_shared(~?), apply_journal(?)", fork, pin.volume());
        sql.execute(
            "SELECT begin_fork(?, ?, ?, ?, ?)", fork, pin.volume(), pin.time(), server, now());
        Copied all = copy(sql, pin, fork, progress);
        connection.setAutoCommit(false);
        sql.execute(
            "SELECT finish_fork(?, ?, ?, ?, ?, ?)",
            fork,
            pin.volume(),
            name.value(),
            all.bytes(),
            all.files(),
            now());
        T result = completion.run(sql, fork);
        connection.commit();
        return result;
      } finally {
        unpin(sql, pin);
      }
    } catch (SQLException e) {
      throw database.explain(e);
    }
  }

  private Pinned pin(Sql sql, long origin, @Nullable String point) throws SQLException {
    return sql.one(
        "SELECT position, holder, time, used_bytes, used_files FROM take_pin(?, ?, ?)",
        row ->
            new Pinned(
                origin,
                row.getLong(1),
                row.getLong(2),
                row.getLong(3),
                row.getLong(4),
                row.getLong(5)),
        origin,
        point,
        now());
  }

  private static Copied copy(Sql sql, Pinned pin, long fork, Progress progress)
      throws SQLException {
    var done = new Copied(0, 0, 0);
    while (done.last() < Long.MAX_VALUE) {
      Copied before = done;
      done =
          sql.one(
              "SELECT * FROM copy_batch(?, ?, ?, ?)",
              row ->
                  new Copied(
                      row.getLong(1),
                      before.bytes() + row.getLong(2),
                      before.files() + row.getLong(3)),
              pin.volume(),
              pin.position(),
              fork,
              before.last());
      progress.copied(done.files(), pin.files());
    }
    return done;
  }

  private void unpin(Sql sql, Pinned pin) {
    try {
      if (!sql.connection().getAutoCommit()) {
        sql.connection().rollback();
        sql.connection().setAutoCommit(true);
      }
      sql.execute("SELECT drop_pin(?, ?, ?)", pin.volume(), pin.holder(), now());
    } catch (SQLException e) {
      LOG.debug("The pin is left to maintenance.", e);
    }
  }

  private long now() {
    return Nanos.of(clock.instant());
  }
}
