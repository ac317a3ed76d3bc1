package pgnfs.engine;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.collect.Maps;
import java.time.InstantSource;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.db.Database;
import pgnfs.db.Sql;
import pgnfs.fs.FileSystem;
import pgnfs.fs.Hold;
import pgnfs.fs.MountKey;
import pgnfs.fs.MountProof;
import pgnfs.fs.MountTicket;
import pgnfs.fs.VolumeId;
import pgnfs.fs.VolumeName;
import pgnfs.fs.Volumes;
import pgnfs.fs.WouldBlock;
import pgnfs.leader.Lease;
import pgnfs.maintenance.Signs;
import pgnfs.write.GracePeriod;
import pgnfs.write.InheritedDelegations;

/**
 * The volumes that this process's server owns. Each is opened when a client or maintenance first
 * comes upon it. An idle one has no thread and a few kilobytes of heap.
 */
public final class OwnedVolumes implements Volumes {
  /** Only tickets that are genuine get here, and only the holder of a key can make one. */
  private final Cache<MountTicket, Bytes> ticketHolders =
      Caffeine.newBuilder().expireAfterWrite(MountTicket.LIFE).executor(Runnable::run).build();

  private final Database database;
  private final Lease lease;
  private final String server;
  private final InstantSource clock;
  private final GracePeriod grace;
  private final InheritedDelegations inherited;
  private final StorageMeters meters;
  private final BiFunction<VolumeId, VolumeName, Volume> newVolume;
  private final Map<VolumeId, Volume> open = new ConcurrentHashMap<>();
  private final Volumes nonBlocking = new NonBlocking();

  public OwnedVolumes(
      Database database,
      Lease lease,
      String server,
      InstantSource clock,
      GracePeriod grace,
      InheritedDelegations inherited,
      StorageMeters meters,
      BiFunction<VolumeId, VolumeName, Volume> newVolume) {
    this.database = database;
    this.lease = lease;
    this.server = server;
    this.clock = clock;
    this.grace = grace;
    this.inherited = inherited;
    this.meters = meters;
    this.newVolume = newVolume;
  }

  @Override
  public Optional<FileSystem> find(VolumeId id) {
    Volume volume = known(id);
    return volume != null
        ? Optional.of(volume.blocking)
        : owned("AND id = ?", server, id.value()).stream().findFirst();
  }

  @Override
  public Optional<FileSystem> find(VolumeName name) {
    return owned("AND claim IS NULL AND name = ?", server, name.value()).stream().findFirst();
  }

  @Override
  public Optional<FileSystem> find(MountProof proof, @Nullable Bytes machine) {
    String query = "SELECT id, mount_key FROM volume WHERE key_id = ? AND mount_key IS NOT NULL";
    Sql.RowReader<Map.Entry<VolumeId, MountKey>> reader =
        row -> Map.entry(new VolumeId(row.getLong(1)), new MountKey(row.getString(2)));
    lease.awaitValid();
    return lease
        .patiently(() -> database.run(sql -> sql.first(query, reader, proof.keyId())))
        .filter(claim -> proof.proves(claim.getValue(), clock.instant()))
        .filter(claim -> !(proof instanceof MountTicket ticket) || isFirstToShow(ticket, machine))
        .flatMap(claim -> find(claim.getKey()));
  }

  @Override
  public List<FileSystem> list() {
    return owned("AND claim IS NULL ORDER BY name", server);
  }

  private boolean isFirstToShow(MountTicket ticket, @Nullable Bytes machine) {
    return machine != null && machine.equals(ticketHolders.get(ticket, shown -> machine));
  }

  List<FileSystem> listWithClaims() {
    return owned("", server);
  }

  @Override
  public Hold holdAll() {
    return grace.holdAll();
  }

  @Override
  public void endInheritedDelegations(Bytes client) {
    inherited.end(client);
  }

  @Override
  public Volumes nonBlocking() {
    return nonBlocking;
  }

  void catchUpSoon(VolumeId id) {
    Volume volume = known(id);
    if (volume != null) {
      volume.catchUpSoon();
    }
  }

  /** Brings a volume into step with what the database has just shown of it. */
  public void attendTo(Signs signs) {
    if (signs.name() == null) {
      forget(signs.id());
    } else {
      open(signs.id(), signs.name()).attendTo(signs);
    }
  }

  /** Has a volume find that it is gone, in its turn among the changes that are under way. */
  public void forget(VolumeId id) {
    Volume volume = known(id);
    if (volume != null) {
      volume.state.requestRecovery();
      volume.catchUpSoon();
    }
  }

  /** Does the volumes' chores, and names those whose log has moved since the last call. */
  public void tidy(Consumer<VolumeId> onChanged) {
    for (Volume volume : all()) {
      if (volume.state.isGone()) {
        open.remove(volume.id, volume);
        meters.forget(volume);
      } else if (volume.tidy()) {
        onChanged.accept(volume.id);
      }
    }
  }

  /** Returns a live view of the bytes that clients have written to each volume or deleted. */
  public Map<VolumeId, Long> turnover() {
    return Maps.transformValues(open, Volume::turnover);
  }

  public Collection<Volume> all() {
    return open.values();
  }

  private List<FileSystem> owned(String choice, Object... values) {
    String query = "SELECT id, name FROM volume WHERE server = ? AND name IS NOT NULL " + choice;
    Sql.RowReader<Map.Entry<VolumeId, VolumeName>> reader =
        row -> Map.entry(new VolumeId(row.getLong(1)), new VolumeName(row.getString(2)));
    lease.awaitValid();
    return lease.patiently(() -> database.run(sql -> sql.list(query, reader, values))).stream()
        .map(each -> open(each.getKey(), each.getValue()).blocking)
        .toList();
  }

  /** A volume that has gone and come back is made anew. */
  private Volume open(VolumeId id, VolumeName name) {
    Volume volume =
        open.compute(
            id, (key, was) -> was == null || was.state.isGone() ? newVolume.apply(id, name) : was);
    meters.watch(volume);
    return volume;
  }

  private @Nullable Volume known(VolumeId id) {
    Volume volume = open.get(id);
    return volume == null || volume.state.isGone() ? null : volume;
  }

  /** Only the catalog can say that a name exists now, or that an id does not. */
  private final class NonBlocking implements Volumes {
    @Override
    public Optional<FileSystem> find(VolumeId id) {
      Volume volume = known(id);
      if (volume == null) {
        throw new WouldBlock();
      }
      return Optional.of(volume.nonBlocking);
    }

    @Override
    public Optional<FileSystem> find(VolumeName name) {
      throw new WouldBlock();
    }

    @Override
    public Optional<FileSystem> find(MountProof proof, @Nullable Bytes machine) {
      throw new WouldBlock();
    }

    @Override
    public List<FileSystem> list() {
      throw new WouldBlock();
    }

    @Override
    public Hold holdAll() {
      return OwnedVolumes.this.holdAll();
    }

    @Override
    public void endInheritedDelegations(Bytes client) {
      inherited.end(client);
    }

    @Override
    public Volumes nonBlocking() {
      return this;
    }
  }
}
