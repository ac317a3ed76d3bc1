package pgnfs.admin;

import com.google.common.collect.ObjectArrays;
import java.security.SecureRandom;
import java.sql.SQLException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Bytes;
import pgnfs.base.Nanos;
import pgnfs.base.UserError;
import pgnfs.db.Database;
import pgnfs.db.Sql;
import pgnfs.fs.VolumeId;
import pgnfs.fs.VolumeName;
import pgnfs.model.Author;
import pgnfs.model.Inode;
import pgnfs.store.InodeRow;
import pgnfs.store.RowList;
import pgnfs.store.Space;

/**
 * Creates, lists and deletes volumes, whether or not a server is running. Each change is one
 * transaction that is safe to repeat, and tells whether it changed anything.
 */
public record Catalog(Database database, InstantSource clock) {
  private static final VolumeName FIRST_VOLUME = new VolumeName("data");
  private static final Logger LOG = LoggerFactory.getLogger(Catalog.class);
  private static final int HANDLE_KEY_BYTES = 32;
  private static final int MEASURED_BLOBS = 200_000;
  private static final SecureRandom RANDOM = new SecureRandom();

  public boolean create(VolumeName name, NewVolume volume) {
    return create(name, volume, VolumeChange.NONE);
  }

  /**
   * Creates a volume with its settings, so that nobody finds it without them.
   *
   * @return false if the volume exists and is now as it was asked for
   * @throws UserError ALREADY_EXISTS if it has another server or other settings, or if its root has
   *     another owner or mode
   */
  public boolean create(VolumeName name, NewVolume volume, VolumeChange settings) {
    return database.administerAtomically(
        sql -> {
          boolean isNew = insert(sql, name, volume);
          long id = sql.one("SELECT volume_for(?, true)", row -> row.getLong(1), name.value());
          if (isNew) {
            settings.apply(sql, id, Nanos.of(clock.instant()));
          } else if (!volume.describesRootOf(sql, id)
              || !settings
                  .over(VolumeChange.defaults(volume.server()))
                  .equals(VolumeChange.stored(sql, id))) {
            throw taken(name);
          }
          return isNew;
        });
  }

  public static UserError taken(VolumeName name) {
    return new UserError(
        UserError.Code.ALREADY_EXISTS, "A volume named " + name + " exists already.");
  }

  public Optional<VolumeSummary> find(VolumeName name) {
    return summaries("name = ?", name.value()).stream().findFirst();
  }

  /** Returns the volumes of all servers, ordered by name. */
  public List<VolumeSummary> list() {
    return summaries("name IS NOT NULL");
  }

  private List<VolumeSummary> summaries(String condition, Object... values) {
    String query = VolumeSummary.QUERY + condition + " ORDER BY name";
    Object[] all = ObjectArrays.concat(Nanos.of(clock.instant()), values);
    return database.administer(sql -> sql.list(query, VolumeSummary::read, all));
  }

  /**
   * Returns a volume's present space, unless it has too many blobs to count while somebody waits.
   */
  public Optional<Space> measure(VolumeName name) {
    return database.administer(
        sql ->
            sql.first(
                """
        SELECT sum(size) AS stored, sum(size) FILTER (WHERE used_by = 'history') AS held,
               sum(size) FILTER (WHERE sharer IS NOT NULL) AS shared
          FROM all_volumes() v, blob_uses(v.id, -latest(), ?)
         WHERE name = ?
        HAVING count(*) < ?""",
                Space::read,
                MEASURED_BLOBS,
                name.value(),
                MEASURED_BLOBS));
  }

  /**
   * Deletes a volume in one step, after which nothing commits to it. Maintenance frees its rows.
   *
   * @return false if there was none
   */
  public boolean delete(VolumeName name) {
    long now = Nanos.of(clock.instant());
    return database.administer(
        sql -> sql.one("SELECT delete_volume(?, ?)", row -> row.getBoolean(1), name.value(), now));
  }

  /**
   * Gives a volume another name. Its handles stay valid. It returns once NFS shows that.
   *
   * @throws UserError NOT_FOUND if there is no such volume, and ALREADY_EXISTS if the name is taken
   */
  public void rename(VolumeName name, VolumeName newName) {
    long now = Nanos.of(clock.instant());
    database.administer(
        sql -> {
          sql.execute("SELECT rename_volume(?, ?, ?)", name.value(), newName.value(), now);
          return sql.execute("SELECT pgnfs.sync(?)", newName.value());
        });
  }

  /**
   * Fails unless the database takes changes, and makes none.
   *
   * @throws UserError if it is read-only
   */
  public void requireWritable() {
    database.administer(sql -> sql.execute("DELETE FROM installation WHERE false"));
  }

  /**
   * Returns the key that signs file handles, and keeps it from roles that a restored dump has let
   * in. The first start makes it, and a volume with it.
   */
  public Bytes start(String server) {
    byte[] newKey = new byte[HANDLE_KEY_BYTES];
    RANDOM.nextBytes(newKey);
    Bytes handleKey =
        database.administerAtomically(
            sql -> {
              String install =
                  "INSERT INTO installation (handle_key) VALUES (?) ON CONFLICT DO NOTHING";
              if (sql.execute(install, (Object) newKey) == 1) {
                insert(sql, FIRST_VOLUME, NewVolume.openToAll(server));
              }
              byte[] key = sql.one("SELECT handle_key FROM installation", row -> row.getBytes(1));
              for (String role :
                  sql.list("SELECT revoke_private_grants(false)", row -> row.getString(1))) {
                LOG.warn(
                    "The role {} had privileges on pgnfs's private tables, which are now revoked.",
                    role);
              }
              return Bytes.wrap(key);
            });
    pinGrants();
    return handleKey;
  }

  /** A server must still start when the disk is full, or a worker of Citus is away. */
  private void pinGrants() {
    try {
      for (String role :
          database.administer(
              sql -> sql.list("SELECT DISTINCT pin_grants()", row -> row.getString(1)))) {
        LOG.warn(
            "The role {} has been dropped or renamed, so its grants on volumes are deleted.", role);
      }
    } catch (UserError e) {
      LOG.warn("{} The next start will look for grants of dropped roles.", e.getMessage());
    }
  }

  boolean insert(Sql sql, VolumeName name, NewVolume volume) throws SQLException {
    var id = new VolumeId(RANDOM.nextLong());
    Instant now = clock.instant();
    var root = new RowList();
    InodeRow.write(
        root,
        id,
        Inode.newRoot(id, volume.uid(), volume.gid(), volume.mode(), now),
        1,
        Author.UNKNOWN);
    return sql.one(
        "SELECT create_volume(?, ?, ?, ?, (?::inode[])[1])",
        row -> row.getBoolean(1),
        id.value(),
        name.value(),
        volume.server(),
        Nanos.of(now),
        root.toText());
  }
}
