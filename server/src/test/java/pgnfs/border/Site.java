package pgnfs.border;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.fs.Caller.ROOT;

import com.google.common.base.Throwables;
import com.google.common.collect.Maps;
import com.google.common.net.InetAddresses;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import pgnfs.base.Bytes;
import pgnfs.cli.service.NfsService;
import pgnfs.cli.service.PortmapSettings;
import pgnfs.cli.service.TestService;
import pgnfs.export.Exports;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Attributes;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FileType;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.NewFile;
import pgnfs.fs.Page;
import pgnfs.fs.Removal;
import pgnfs.fs.Stability;
import pgnfs.fs.XattrMode;
import pgnfs.fs.XattrName;
import pgnfs.handle.FileHandle;
import pgnfs.handle.Handles;
import pgnfs.observe.StateCounts;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Changes;
import pgnfs.testing.ManualTicker;
import pgnfs.testing.TestStorage;
import pgnfs.wire.RpcClient;
import pgnfs.write.Durability;
import pgnfs.xdr.XdrReader;

/**
 * A server with the volumes /data and /other, which hold the same {@link Item}s and a snapshot of
 * them, and two machines to call it from. No lease runs out here.
 */
final class Site implements AutoCloseable {
  static final InetAddress HOME = InetAddresses.forString("127.0.0.1");
  static final InetAddress GUEST = InetAddresses.forString("127.0.0.2");
  static final String SNAPSHOT = "then";
  static final String XATTR = "key";
  static final String CONTENTS = "the contents";

  // Where a live file's handle has its volume and its MAC: see docs/protocols.md.
  private static final int VOLUME_AT = 4;
  private static final int VOLUME_END = 12;
  private static final int MAC_AT = 28;

  /** A directory of /data, each of whose own directories has the items too. */
  private static final String WAY = "way";

  private static final int PROC_UNAVAIL = 3;

  /** Far above any number that an RFC has given to a procedure or an operation. */
  static final int PROBED_NUMBERS = 128;

  private final TestStorage storage =
      TestStorage.start(settings -> settings.withDurability(Durability.RELAXED));
  private final FileSystem data = storage.data();
  private final FileSystem other = storage.createVolume("other");
  private final Handles handles = new Handles(storage.handleKey());
  private final Map<Rights, Exports> rules = Maps.toMap(List.of(Rights.values()), Rights::exports);
  private final List<InodeId> directories = new ArrayList<>(List.of(data.root()));
  private final NfsService service;
  private volatile Rights inForce = Rights.WRITER;
  private List<Object> untouched = List.of();

  Site() throws IOException {
    this(TestService.NO_PORTMAP);
  }

  Site(PortmapSettings portmap) throws IOException {
    // Looking whether a call has changed anything must change nothing.
    storage.admin("data").set(Changes.relatime(false));
    storage.admin("other").set(Changes.relatime(false));
    InodeId way = create(data, data.root(), WAY, NewFile.DIRECTORY);
    for (String name : List.of("inside", "beside", "outside")) {
      directories.add(create(data, way, name, NewFile.DIRECTORY));
    }
    reset();
    storage.admin("data").create(SNAPSHOT);
    storage.admin("other").create(SNAPSHOT);
    var settings =
        TestService.settings(
            new InetSocketAddress(HOME, 0),
            "default",
            () -> rules.get(inForce),
            Duration.ofSeconds(30),
            1 << 30,
            portmap,
            TestService.unpublishedMeters());
    service = TestService.start(storage.active(), settings, new ManualTicker());
  }

  RpcClient connect(InetAddress from) {
    try {
      return new RpcClient(service.address(), from);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Makes calls while the guest has the given rights. At all other times it is a writer. */
  <T> T under(Rights rights, Callable<T> calls) {
    inForce = rights;
    try {
      return calls.call();
    } catch (Exception e) {
      Throwables.throwIfUnchecked(e);
      throw new IllegalStateException(e);
    } finally {
      inForce = Rights.WRITER;
    }
  }

  Bytes handle(Place place, Item item) {
    return switch (place) {
      case DATA, CLIMBED -> handle(data, item);
      case SNAPSHOT -> handle(data, item, ".snapshots", SNAPSHOT);
      case INSIDE -> handle(data, item, WAY, "inside");
      case INSIDE_SNAPSHOT -> handle(data, item, WAY, "inside", ".snapshots", SNAPSHOT);
      case BESIDE -> handle(data, item, WAY, "beside");
      case OUTSIDE -> handle(data, item, WAY, "outside");
      case OTHER -> handle(other, item);
      case RELABELLED -> splice(item, VOLUME_AT, VOLUME_END);
      case FORGED -> splice(item, MAC_AT, Handles.LIVE_BYTES);
    };
  }

  Bytes rootOfOthersSnapshot() {
    return handle(other, Item.ROOT, ".snapshots", SNAPSHOT);
  }

  /** Returns the fsid that every fattr3 of /data has. */
  long fsid() {
    return data.id().value();
  }

  StateCounts counts() {
    return service.counts();
  }

  /** Returns all that there is in /data, buffered writes included. */
  List<Object> data() {
    return contents(data, data.root());
  }

  /** Returns all that there is in both volumes. */
  List<Object> everything() {
    return List.of(data(), contents(other, other.root()));
  }

  /** Puts back the items, if a call has changed anything. */
  void reset() {
    if (!everything().equals(untouched)) {
      directories.forEach(directory -> fill(data, directory));
      fill(other, other.root());
      untouched = everything();
    }
  }

  /** Asks the server which procedures a program has. */
  Set<Integer> procedures(int program, int version) throws IOException {
    Set<Integer> offered = new HashSet<>();
    try (RpcClient rpc = connect(HOME)) {
      for (int number = 0; number < PROBED_NUMBERS; number++) {
        rpc.send(rpc.message(number, program, version, number, out -> {}));
        var reply = new XdrReader(rpc.receive());
        assertThat(reply.readFixed(20)).isEqualTo(RpcClient.words(number, 1, 0, 0, 0));
        if (reply.readInt() != PROC_UNAVAIL) {
          offered.add(number);
        }
      }
    }
    return offered;
  }

  @Override
  public void close() {
    service.close();
    storage.close();
  }

  private Bytes handle(FileSystem volume, Item item, String... path) {
    InodeId file = volume.root();
    for (String name : path) {
      file = volume.lookup(ROOT, file, Name.of(name)).file().id();
    }
    if (item != Item.ROOT) {
      file = volume.lookup(ROOT, file, Name.of(item.fileName())).file().id();
    }
    return handles.encode(new FileHandle(volume.id(), file));
  }

  private Bytes splice(Item item, int start, int end) {
    byte[] altered = handle(data, item).toArray();
    handle(other, item).slice(start, end - start).copyTo(altered, start);
    return Bytes.wrap(altered);
  }

  private static void fill(FileSystem volume, InodeId top) {
    for (Page.Item item : volume.list(ROOT, top, 0, 100).items()) {
      if (!item.name().equals(Name.of(WAY))) {
        volume.remove(ROOT, top, item.name(), Removal.ANY);
      }
    }
    InodeId file = create(volume, top, Item.FILE.fileName(), NewFile.REGULAR);
    volume.write(ROOT, file, 0, Bytes.utf8(CONTENTS), Stability.UNSTABLE);
    volume.setXattr(ROOT, file, XattrName.of(XATTR), Bytes.utf8("value"), XattrMode.CREATE);
    create(volume, top, Item.SPARE.fileName(), NewFile.REGULAR);
    create(volume, top, Item.LINK.fileName(), new NewFile.Symlink(Bytes.utf8("target")));
    create(volume, top, Item.DIRECTORY.fileName(), NewFile.DIRECTORY);
  }

  private static InodeId create(FileSystem volume, InodeId directory, String name, NewFile kind) {
    return volume.create(ROOT, directory, Name.of(name), kind, AttributeUpdate.NONE).file().id();
  }

  private static List<Object> contents(FileSystem volume, InodeId file) {
    Attributes attributes = volume.attributes(file);
    List<Object> all = new ArrayList<>(List.of(attributes));
    if (attributes.type() == FileType.DIRECTORY) {
      for (Page.Item item : volume.list(ROOT, file, 0, 100).items()) {
        all.add(Map.entry(item.name(), contents(volume, item.file().id())));
      }
    } else if (attributes.type() == FileType.REGULAR) {
      all.add(new AsRoot(volume).read(file, 0));
      for (XattrName name : volume.xattrNames(ROOT, file)) {
        all.add(Map.entry(name, volume.xattr(ROOT, file, name)));
      }
    }
    return all;
  }
}
