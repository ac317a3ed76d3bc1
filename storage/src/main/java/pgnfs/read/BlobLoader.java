package pgnfs.read;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import pgnfs.cache.CachedBlob;
import pgnfs.cache.VolumeCaches;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.leader.Lease;
import pgnfs.model.BlobPart;
import pgnfs.model.Extent;
import pgnfs.model.Run;
import pgnfs.store.BlobTable;

/** Brings the bytes of extents into the data cache. */
public final class BlobLoader {
  /**
   * Blobs in one query. One without checksums for its segments comes whole, so this bounds memory.
   */
  private static final int BATCH = 16;

  private final Lease lease;
  private final BlobTable table;

  /**
   * The blobs that are being read ahead, so that a reader who catches up does not fetch them too.
   */
  private final Map<Long, CompletableFuture<Boolean>> coming = new ConcurrentHashMap<>();

  public BlobLoader(Lease lease, BlobTable table) {
    this.lease = lease;
    this.table = table;
  }

  /** Hands over the bytes that are cached, and returns the other extents. */
  static List<Extent> readCached(VolumeCaches caches, List<Extent> extents, Consumer<Run> sink) {
    List<Extent> rest = new ArrayList<>(0);
    for (Extent extent : extents) {
      CachedBlob cached = caches.blob(extent.blob());
      if (cached != null && cached.covers(extent)) {
        cached.read(extent, sink);
      } else {
        rest.add(extent);
      }
    }
    return rest;
  }

  /** Hands over bytes that were not cached, and returns the blobs that do not exist. */
  List<Long> load(VolumeCaches caches, List<Extent> extents, Consumer<Run> sink) {
    List<CompletableFuture<Boolean>> awaited =
        extents.stream().map(extent -> coming.get(extent.blob())).filter(Objects::nonNull).toList();
    awaited.forEach(CompletableFuture::join);
    List<Extent> rest = awaited.isEmpty() ? extents : readCached(caches, extents, sink);
    return fetch(caches, rest, sink, wanted -> lease.patiently(() -> table.readParts(wanted)));
  }

  /** Tries once to load extents that nobody has asked for yet. */
  void loadAhead(VolumeCaches caches, List<Extent> extents) {
    List<Extent> absent = readCached(caches, extents, run -> {});
    var done = new CompletableFuture<Boolean>();
    absent.forEach(extent -> coming.putIfAbsent(extent.blob(), done));
    try {
      fetch(caches, absent, run -> {}, table::readParts);
    } finally {
      absent.forEach(extent -> coming.remove(extent.blob(), done));
      done.complete(true);
    }
  }

  private static List<Long> fetch(
      VolumeCaches caches,
      List<Extent> extents,
      Consumer<Run> sink,
      Function<List<BlobPart.Wanted>, List<BlobPart>> query) {
    Map<Long, List<Extent>> byBlob =
        extents.stream()
            .collect(Collectors.groupingBy(Extent::blob, TreeMap::new, Collectors.toList()));
    List<BlobPart.Wanted> wanted =
        byBlob.values().stream()
            .map(
                uses ->
                    uses.stream()
                        .map(BlobPart.Wanted::covering)
                        .reduce(BlobPart.Wanted::span)
                        .orElseThrow())
            .toList();
    for (List<BlobPart.Wanted> batch : Lists.partition(wanted, BATCH)) {
      for (BlobPart part : query.apply(batch)) {
        CachedBlob cached = caches.putPart(part);
        for (Extent extent : requireNonNull(byBlob.remove(part.blob()))) {
          if (!cached.covers(extent)) {
            throw new FsException(
                FsError.IO, new IllegalStateException(extent + " passes its blob's end"));
          }
          cached.read(extent, sink);
        }
      }
    }
    return List.copyOf(byBlob.keySet());
  }
}
