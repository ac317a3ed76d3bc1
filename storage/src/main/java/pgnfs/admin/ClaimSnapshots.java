package pgnfs.admin;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Nanos;
import pgnfs.base.UserError;
import pgnfs.db.Database;

/**
 * Takes, lists and deletes those snapshots of {@link Claims} that a program knows by ids of its own
 * choice. Unlike other snapshots, they outlive their claim. Every call is safe to repeat.
 */
public record ClaimSnapshots(Database database, InstantSource clock) {
  private static final String QUERY =
      "SELECT id, claim, time, used_bytes FROM claim_snapshot WHERE ";

  /** A snapshot, with the id of its claim and the claim's usage at the time. */
  public record Snapshot(String id, String claim, Instant taken, long usedBytes) {}

  /**
   * Takes a snapshot, unless one has that id. It is named after the label, as closely as is valid
   * and free.
   *
   * @throws UserError ALREADY_EXISTS if that one is of another claim, and NOT_FOUND if there is no
   *     such claim
   */
  public Snapshot take(String id, String claim, String label) {
    Snapshot snapshot =
        database.administerAtomically(
            sql -> {
              sql.execute(
                  "SELECT take_claim_snapshot(?, ?, ?, ?, ?)",
                  id,
                  claim,
                  Labels.plain(label),
                  Labels.unique(label),
                  Nanos.of(clock.instant()));
              return sql.first(QUERY + "id = ?", ClaimSnapshots::read, id)
                  .orElseThrow(
                      () -> new UserError(UserError.Code.BUSY, "The snapshot is being deleted."));
            });
    if (!snapshot.claim().equals(claim)) {
      throw new UserError(
          UserError.Code.ALREADY_EXISTS,
          "The snapshot %s exists already, and is of %s.".formatted(id, snapshot.claim()));
    }
    return snapshot;
  }

  /** Deletes a snapshot, if there is one, and what a deleted claim kept only for it. */
  public void delete(String id) {
    long now = Nanos.of(clock.instant());
    var claims = new Claims(database, clock);
    database
        .administer(
            sql ->
                sql.first(
                    "SELECT v FROM delete_claim_snapshot(?, ?) v WHERE v IS NOT NULL",
                    row -> row.getLong(1),
                    id,
                    now))
        // An earlier call may have ended between the two steps, and nothing tells on which volume.
        .ifPresentOrElse(
            volume -> claims.trimClosed("id = ?", volume), () -> claims.trimClosed("true"));
  }

  /**
   * Returns the first snapshots whose ids come after one, in order.
   *
   * @param id null for any, as for {@code claim}
   */
  public List<Snapshot> list(@Nullable String id, @Nullable String claim, String after, int limit) {
    return database.administer(
        sql ->
            sql.list(
                QUERY
                    + "id = coalesce(?, id) AND claim = coalesce(?, claim) AND id > ? ORDER BY id LIMIT ?",
                ClaimSnapshots::read,
                id,
                claim,
                after,
                limit));
  }

  private static Snapshot read(ResultSet row) throws SQLException {
    return new Snapshot(
        row.getString(1), row.getString(2), Nanos.toInstant(row.getLong(3)), row.getLong(4));
  }
}
