package pgnfs.engine;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import pgnfs.admin.Catalog;
import pgnfs.fs.FileSystem;
import pgnfs.fs.Hold;
import pgnfs.fs.VolumeId;
import pgnfs.fs.VolumeName;
import pgnfs.fs.Volumes;
import pgnfs.fs.WouldBlock;
import pgnfs.leader.Lease;
import pgnfs.write.GracePeriod;

/** The volumes that this process's server owns, kept in step with the catalog. */
public final class OwnedVolumes implements Volumes {
  private final Lease lease;
  private final String server;
  private final GracePeriod grace;
  private final StorageMeters meters;
  private final BiFunction<VolumeId, VolumeName, Volume> newVolume;
  private final Catalog catalog;
  private final Map<VolumeId, Volume> open = new ConcurrentHashMap<>();
  private final Volumes nonBlocking = new NonBlocking();

  public OwnedVolumes(
      Lease lease,
      String server,
      GracePeriod grace,
      StorageMeters meters,
      Catalog catalog,
      BiFunction<VolumeId, VolumeName, Volume> newVolume) {
    this.lease = lease;
    this.server = server;
    this.grace = grace;
    this.meters = meters;
    this.newVolume = newVolume;
    this.catalog = catalog;
  }

  @Override
  public Optional<FileSystem> find(VolumeId id) {
    Volume volume = known(id);
    if (volume != null) {
      return Optional.of(volume.blocking);
    }
    return list().stream().filter(each -> each.id().equals(id)).findFirst();
  }

  @Override
  public Optional<FileSystem> find(VolumeName name) {
    return list().stream().filter(each -> each.name().equals(name)).findFirst();
  }

  @Override
  public List<FileSystem> list() {
    lease.awaitValid();
    return lease.patiently(this::refresh).stream().map(each -> each.blocking).toList();
  }

  @Override
  public Hold holdAll() {
    return grace.holdAll();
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

  /** Starts what the catalog shows to be due for the open volumes. */
  public void attendToAll() {
    for (Catalog.Due due : catalog.dueAt(server)) {
      Volume volume = known(due.volume());
      if (volume != null) {
        volume.attendTo(due);
      }
    }
  }

  /** Returns a count of the bytes that were written to a volume or deleted from it. */
  public long turnover(VolumeId id) {
    Volume volume = known(id);
    return volume == null
        ? 0
        : volume.state.traffic().written.sum() + volume.state.traffic().deleted.sum();
  }

  public long written() {
    return open.values().stream().mapToLong(volume -> volume.state.traffic().written.sum()).sum();
  }

  public Collection<Volume> all() {
    return open.values();
  }

  /** Opens the volumes that are new, and forgets those that are gone. Returns them by name. */
  public List<Volume> refresh() {
    List<Volume> before = List.copyOf(open.values());
    Map<VolumeId, VolumeName> owned = catalog.ownedBy(server);
    for (Volume volume : before) {
      if (!owned.containsKey(volume.id)) {
        volume.state.requestRecovery();
        volume.recover(); // Finds it gone, in its turn among the changes that are under way.
      }
      if (volume.state.isGone() && open.remove(volume.id, volume)) {
        meters.forget(volume.id);
      }
    }
    List<Volume> current = new ArrayList<>();
    owned.forEach((id, name) -> current.add(open.computeIfAbsent(id, key -> open(id, name))));
    return current;
  }

  private Volume open(VolumeId id, VolumeName name) {
    Volume volume = newVolume.apply(id, name);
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
    public List<FileSystem> list() {
      throw new WouldBlock();
    }

    @Override
    public Hold holdAll() {
      return OwnedVolumes.this.holdAll();
    }

    @Override
    public Volumes nonBlocking() {
      return this;
    }
  }
}
