package pgnfs.engine;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import pgnfs.admin.Catalog;
import pgnfs.fs.FileSystem;
import pgnfs.fs.Hold;
import pgnfs.fs.VolumeId;
import pgnfs.fs.VolumeName;
import pgnfs.fs.Volumes;
import pgnfs.fs.WouldBlock;

/** The volumes that this process's server owns, kept in step with the catalog. */
public final class OwnedVolumes implements Volumes {
  private final Services services;
  private final Catalog catalog;
  private final Map<VolumeId, Volume> open = new ConcurrentHashMap<>();
  private final Volumes nonBlocking = new NonBlocking();

  public OwnedVolumes(Services services, Catalog catalog) {
    this.services = services;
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
    services.lease().awaitValid();
    return services.lease().patiently(this::refresh).stream().map(each -> each.blocking).toList();
  }

  @Override
  public Hold holdAll() {
    return services.retention().holdAll();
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
    for (Catalog.Due due : catalog.dueAt(services.settings().serverName())) {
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

  public long bufferedBytes() {
    return services.buffered().get();
  }

  public Collection<Volume> all() {
    return open.values();
  }

  /** Opens the volumes that are new, and forgets those that are gone. Returns them by name. */
  public List<Volume> refresh() {
    List<Volume> before = List.copyOf(open.values());
    Map<VolumeId, VolumeName> owned = catalog.ownedBy(services.settings().serverName());
    for (Volume volume : before) {
      if (!owned.containsKey(volume.id)) {
        volume.state.doubt();
        volume.claim(); // Finds it gone, in its turn among the changes that are under way.
      }
      if (volume.state.isGone() && open.remove(volume.id, volume)) {
        services.meters().forget(volume.id);
      }
    }
    List<Volume> current = new ArrayList<>();
    owned.forEach((id, name) -> current.add(open.computeIfAbsent(id, key -> open(id, name))));
    return current;
  }

  private Volume open(VolumeId id, VolumeName name) {
    var volume = new Volume(services, id, name);
    services.meters().watch(volume);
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
