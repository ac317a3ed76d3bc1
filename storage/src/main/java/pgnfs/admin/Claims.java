package pgnfs.admin;

import static java.util.Objects.requireNonNull;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Nanos;
import pgnfs.base.Sizes;
import pgnfs.base.UserError;
import pgnfs.db.Database;
import pgnfs.db.Sql;
import pgnfs.fs.MountKey;
import pgnfs.fs.VolumeName;

/**
 * Makes, grows and deletes claims. A claim is a volume that a program knows by an id of its own
 * choice, whatever its name is, and that clients mount by a key. Every call is safe to repeat, also
 * from two processes at once, and a repeated call finishes what a crash cut short.
 */
public record Claims(Database database, InstantSource clock) {
  private static final String QUERY =
      "SELECT claim, name, mount_key, max_bytes, claim_terms FROM volume WHERE mount_key IS NOT NULL AND ";

  /**
   * A claim as it is now.
   *
   * @param maxBytes zero if it has no quota
   */
  public record Claim(String id, VolumeName name, MountKey key, long maxBytes, String terms) {}

  /** What a claim starts as: another claim as it is now, or one of {@link ClaimSnapshots}. */
  public record Source(boolean isSnapshot, String id) {}

  /**
   * A claim to be made.
   *
   * @param label the volume is named after this, as closely as is valid and free
   * @param settings those that it leaves out are the defaults, and not the source's
   * @param terms are kept, for the caller to tell whether a later request is the same
   */
  public record Request(
      String id,
      String label,
      String server,
      VolumeChange settings,
      VolumeAdmin.@Nullable Schedule schedule,
      @Nullable Source source,
      String terms) {}

  /** The source's files do not fit the new claim's quotas. */
  public static final class TooSmall extends RuntimeException {
    private TooSmall(String sentence) {
      super(sentence);
    }
  }

  public Optional<Claim> find(String id) {
    return database.administer(sql -> sql.first(QUERY + "claim = ?", Claims::read, id));
  }

  public Optional<Claim> find(VolumeName name) {
    return database.administer(sql -> sql.first(QUERY + "name = ?", Claims::read, name.value()));
  }

  /**
   * Makes a claim, unless one has that id, and returns whichever has it then.
   *
   * @throws UserError NOT_FOUND if there is no such source
   * @throws TooSmall if the source has more than the quotas allow
   */
  public Claim create(Request request) {
    return find(request.id()).orElseGet(() -> createOrLoseRace(request));
  }

  private Claim createOrLoseRace(Request request) {
    try {
      return request.source() == null ? createEmpty(request) : fork(request, request.source());
    } catch (UserError e) {
      if (e.code() != UserError.Code.ALREADY_EXISTS) {
        throw e;
      }
      return find(request.id())
          .orElseThrow(() -> new UserError(UserError.Code.BUSY, String.valueOf(e.getMessage()), e));
    }
  }

  private Claim createEmpty(Request request) {
    var name = new VolumeName(Labels.unique(request.label()));
    return database.administerAtomically(
        sql -> {
          if (!new Catalog(database, clock)
              .insert(sql, name, NewVolume.openToAll(request.server()))) {
            throw Catalog.taken(name);
          }
          return finish(sql, sql.number("SELECT volume_for(?, true)", name.value()), request);
        });
  }

  private Claim fork(Request request, Source source) {
    Forks.Origin origin = database.administer(sql -> locate(sql, source));
    var name = new VolumeName(Labels.unique(request.label()));
    Forks.Check check =
        (sql, bytes, files) -> {
          // The pin may have come after the claim was closed, and so hold other files.
          if (!locate(sql, source).equals(origin)) {
            throw new UserError(UserError.Code.BUSY, "The source has just been replaced.");
          }
          requireRoom(request, bytes, files);
        };
    return new Forks(database, clock)
        .make(
            name,
            origin,
            request.server(),
            check,
            (files, total) -> {},
            (sql, fork) -> finish(sql, fork, request));
  }

  private static Forks.Origin locate(Sql sql, Source source) throws SQLException {
    if (!source.isSnapshot()) {
      return new Forks.Origin(sql.number("SELECT claimed_volume(?)", source.id()), null);
    }
    return sql.first(
            "SELECT volume_id, name FROM claim_snapshot WHERE id = ?",
            row -> new Forks.Origin(row.getLong(1), row.getString(2)),
            source.id())
        .orElseThrow(
            () ->
                new UserError(
                    UserError.Code.NOT_FOUND,
                    "There is no snapshot with the id " + source.id() + "."));
  }

  private static void requireRoom(Request request, long bytes, long files) {
    var quotas = allSettings(request).policy();
    long maxBytes = requireNonNull(quotas.maxBytes());
    long maxFiles = requireNonNull(quotas.maxFiles());
    if (maxBytes != 0 && bytes > maxBytes) {
      throw new TooSmall(
          "The source holds %s, which does not fit in %s."
              .formatted(Sizes.format(bytes), Sizes.format(maxBytes)));
    }
    if (maxFiles != 0 && files > maxFiles) {
      throw new TooSmall(
          "The source has %d files, and the limit is %d.".formatted(files, maxFiles));
    }
  }

  private static VolumeChange allSettings(Request request) {
    return request.settings().over(VolumeChange.defaults(request.server()));
  }

  /** Runs in the transaction that makes the volume, so nobody ever finds that without its key. */
  private Claim finish(Sql sql, long volume, Request request) throws SQLException {
    MountKey key = MountKey.random();
    sql.execute(
        "SELECT make_claim(?, ?, ?, ?, ?, ?)",
        volume,
        request.id(),
        request.terms(),
        key.secret(),
        key.keyId(),
        Labels.plain(request.label()));
    allSettings(request).apply(sql, volume, now());
    if (request.schedule() != null) {
      request.schedule().apply(sql, volume);
    }
    return sql.one(QUERY + "id = ?", Claims::read, volume);
  }

  /**
   * Raises a claim's quota, unless it is that high already or there is none. It returns once NFS
   * shows that.
   *
   * @throws UserError NOT_FOUND if there is no such claim
   */
  public Claim grow(String id, long bytes) {
    Claim grown =
        database.administerAtomically(
            sql -> {
              sql.execute("SELECT grow_claim(?, ?, ?)", id, bytes, now());
              return sql.one(QUERY + "claim = ?", Claims::read, id);
            });
    database.administer(sql -> sql.execute("SELECT pgnfs.sync(?)", grown.name().value()));
    return grown;
  }

  /** Deletes a claim, if there is one, with all that its {@link ClaimSnapshots} do not hold. */
  public void delete(String id) {
    database.administer(
        sql ->
            sql.execute("SELECT delete_claim(?, ?, ?)", id, "_deleted" + Labels.ending(), now()));
    trimClosed("claim = ?", id);
  }

  /** Cuts down the volumes of deleted claims that meet a condition, each in a transaction. */
  void trimClosed(String condition, Object... values) {
    String closed =
        "SELECT id FROM volume WHERE claim IS NOT NULL AND mount_key IS NULL AND name IS NOT NULL AND ";
    for (long volume :
        database.administer(sql -> sql.list(closed + condition, row -> row.getLong(1), values))) {
      database.administer(sql -> sql.execute("SELECT trim_closed_claim(?, ?)", volume, now()));
    }
  }

  private static Claim read(ResultSet row) throws SQLException {
    return new Claim(
        row.getString("claim"),
        new VolumeName(row.getString("name")),
        new MountKey(row.getString("mount_key")),
        row.getLong("max_bytes"),
        row.getString("claim_terms"));
  }

  private long now() {
    return Nanos.of(clock.instant());
  }
}
