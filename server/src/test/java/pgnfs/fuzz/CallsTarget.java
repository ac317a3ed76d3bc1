package pgnfs.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.api.BugDetectors;
import com.google.common.base.Suppliers;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import pgnfs.admin.VolumeAdmin;
import pgnfs.base.Bytes;
import pgnfs.cache.CacheSizes;
import pgnfs.cli.service.NfsService;
import pgnfs.cli.service.TestService;
import pgnfs.db.Database;
import pgnfs.db.url.DatabaseAddress;
import pgnfs.export.Exports;
import pgnfs.fs.VolumeName;
import pgnfs.testing.Changes;
import pgnfs.testing.TestSettings;
import pgnfs.volume.ActiveStorage;
import pgnfs.wire.ClientOps;
import pgnfs.wire.Fattr;
import pgnfs.wire.FileOps;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Connection;
import pgnfs.wire.Op;
import pgnfs.wire.RpcClient;
import pgnfs.wire.StateOps;
import pgnfs.wire.Stateid;
import pgnfs.write.Durability;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/**
 * Sends any arguments to a whole service on real storage, as a COMPOUND in a session or as a call
 * of NFSv3 or MOUNT. Each must be answered, and not with a fault of the server's own.
 *
 * <p>An input starts with a word for the protocol and one for the procedure, or for the count of
 * operations. A fuzzer cannot guess a handle or a client id, so marks stand for those.
 */
public final class CallsTarget {
  static final String DATABASE = "PGNFS_FUZZ_DATABASE";

  private static final int VERSION_3 = 3;
  private static final int MOUNT = 4;
  private static final int SYSTEM_ERR = 5;
  private static final List<Integer> OWN_FAULTS = List.of(5, 10_006); // IO and SERVERFAULT.
  private static final int CALLS_PER_CLIENT = 2000;

  private static final Bytes ROOT = Bytes.utf8("@dir");
  private static final Bytes FILE = Bytes.utf8("@fil");
  private static final Bytes CLIENT = Bytes.utf8("@client!");

  private static final Supplier<CallsTarget> RUNNING = Suppliers.memoize(CallsTarget::new);

  private final NfsService service;
  private final Nfs3Client plain;
  private final Bytes root;
  private final Nfs4Client[] clients = new Nfs4Client[VERSION_3];
  private final int[] sequences = new int[VERSION_3];
  private Bytes file = Bytes.EMPTY;
  private int calls;

  private CallsTarget() {
    // Jazzer reports any other connection.
    Set<Integer> ports = ConcurrentHashMap.newKeySet();
    ports.add(URI.create(System.getenv(DATABASE)).getPort());
    BugDetectors.allowNetworkConnections((host, port) -> ports.contains(port));
    try {
      var database = Database.open(DatabaseAddress.parse(System.getenv(DATABASE)), 4);
      var settings =
          new TestSettings()
              .withDurability(Durability.RELAXED)
              .withCaches(CacheSizes.split(16 << 20))
              .withWriteBufferBytes(8 << 20)
              .build();
      ActiveStorage storage = ActiveStorage.await(database, settings, holder -> {});
      new VolumeAdmin(database, new VolumeName("data"), InstantSource.system())
          .set(Changes.policy(64L << 20, 10_000L, null, null));
      service =
          TestService.start(
              storage,
              TestService.settings(
                  new InetSocketAddress("127.0.0.1", 0),
                  "default",
                  Exports::loopbackOnly,
                  Duration.ofHours(1),
                  1 << 30));
      ports.add(service.address().getPort());
      plain = new Nfs3Client(service.address());
      root = plain.mount("/data");
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  static List<Bytes> seeds() {
    Bytes owner = Op.xdr(CLIENT, "owner");
    Stateid any = Stateid.ANONYMOUS;
    Op<?> open =
        StateOps.open(
            0, StateOps.BOTH, StateOps.NONE, owner, StateOps.unchecked("new", Fattr.NO_ATTRIBUTES));
    List<Bytes> seeds = new ArrayList<>();
    for (int minor = 0; minor < VERSION_3; minor++) {
      seeds.add(
          compound(
              minor,
              ROOT,
              FileOps.mkdir("d"),
              FileOps.LOOKUPP,
              FileOps.SAVE,
              FileOps.rename("d", "e"),
              FileOps.readdir(0, 4096, 1, 4),
              FileOps.remove("e")));
      seeds.add(
          compound(
              minor,
              ROOT,
              open,
              StateOps.lock(
                  StateOps.EXCLUSIVE, false, 0, 9, StateOps.newLocker(1, Stateid.CURRENT, owner)),
              StateOps.locku(1, Stateid.CURRENT, 0, 9)));
      seeds.add(
          compound(
              minor,
              FILE,
              FileOps.write(any, 5, "text"),
              FileOps.read(any, 0, 99),
              FileOps.commit(),
              FileOps.getattr(0, 4, 33, 53),
              FileOps.setattr(any, Fattr.NO_ATTRIBUTES)));
      seeds.add(
          compound(
              minor,
              FILE,
              FileOps.SAVE,
              FileOps.allocate(any, 0, 99),
              FileOps.copy(any, any, 0, 50, 9),
              FileOps.seek(any, 0, 1),
              FileOps.deallocate(any, 0, 9),
              FileOps.setxattr(0, "a", "b"),
              FileOps.listxattrs(0, 99)));
    }
    for (int procedure = 1; procedure < Nfs3Client.Procedure.values().length; procedure++) {
      seeds.add(Op.xdr(VERSION_3, procedure, ROOT, "name", 0, Nfs3Client.UNSET, "target"));
      seeds.add(Op.xdr(VERSION_3, procedure, FILE, 0L, 4, 0, "text", Nfs3Client.UNSET));
    }
    seeds.add(Op.xdr(MOUNT, 1, "/data/d"));
    return seeds;
  }

  public static void fuzzerTestOneInput(byte[] input) throws IOException {
    if (input.length >= Long.BYTES) {
      RUNNING
          .get()
          .call(
              Math.floorMod(input[3], MOUNT + 1),
              input[7] & 31,
              Bytes.wrap(input).slice(Long.BYTES, input.length - Long.BYTES));
    }
  }

  private static Bytes compound(int minor, Bytes handle, Op<?>... ops) {
    var out = new XdrWriter().writeFixed(Op.xdr(minor, 1 + ops.length, 22, handle));
    Stream.of(ops).forEach(op -> out.writeInt(op.code()).writeFixed(op.arguments()));
    return out.toBytes();
  }

  private void call(int protocol, int number, Bytes arguments) throws IOException {
    if (calls++ % CALLS_PER_CLIENT == 0) {
      file =
          plain.make(
              Nfs3Client.Procedure.CREATE,
              root,
              "file" + calls / CALLS_PER_CLIENT % 8,
              RpcClient.words(0),
              Nfs3Client.UNSET);
      IntStream.range(0, clients.length).forEach(this::establish);
    }
    if (protocol < VERSION_3) {
      sendCompound(protocol, number, unmark(arguments, clients[protocol].id()));
      return;
    }
    RpcClient rpc = plain.rpc();
    rpc.send(
        rpc.message(
            calls,
            protocol == MOUNT ? Nfs3Client.MOUNT : Nfs3Client.NFS,
            3,
            number,
            out -> out.writeFixed(unmark(arguments, 0))));
    var reply = new XdrReader(rpc.receive());
    reply.readFixed(5 * Integer.BYTES);
    statusOf(reply);
  }

  private void sendCompound(int minor, int count, Bytes operations) {
    Nfs4Client client = clients[minor];
    Op<?> sequence = ClientOps.sequence(client.session(), 0, sequences[minor] + 1, false);
    Bytes start =
        minor == 0
            ? Op.xdr("", 0, count)
            : Op.xdr("", minor, count + 1, sequence.code(), sequence.arguments());
    var reply = new XdrReader(client.connection().exchange(calls, Op.xdr(start, operations)));
    if (statusOf(reply).isEmpty() || minor == 0) {
      return;
    }
    reply.readOpaque(); // The tag.
    if (reply.readInt() > 0 && reply.readLong() == (long) sequence.code() << Integer.SIZE) {
      sequences[minor]++;
    } else {
      establish(minor);
    }
  }

  /** Checks a reply from its accept_stat on, and returns the procedure's status if it has one. */
  private static OptionalInt statusOf(XdrReader reply) {
    int accepted = reply.readInt();
    assertThat(accepted).isNotEqualTo(SYSTEM_ERR);
    if (accepted != 0 || reply.remaining() == 0) {
      return OptionalInt.empty();
    }
    int status = reply.readInt();
    assertThat(status).isNotIn(OWN_FAULTS);
    return OptionalInt.of(status);
  }

  /** As a client that has restarted, so that what earlier inputs left is dropped. */
  private void establish(int minor) {
    var connection = new Nfs4Connection(service.address(), minor);
    clients[minor] =
        (clients[minor] == null
                ? new Nfs4Client(connection, minor, "fuzzer " + minor)
                : clients[minor].moveTo(connection))
            .establish(calls)
            .finishReclaims();
    sequences[minor] = 1;
  }

  private Bytes unmark(Bytes arguments, long client) {
    Map<Bytes, Bytes> meanings =
        Map.of(ROOT, Op.opaque(root), FILE, Op.opaque(file), CLIENT, Op.xdr(client));
    String text = latin(arguments);
    for (var meaning : meanings.entrySet()) {
      text = text.replace(latin(meaning.getKey()), latin(meaning.getValue()));
    }
    return Bytes.wrap(text.getBytes(StandardCharsets.ISO_8859_1));
  }

  private static String latin(Bytes bytes) {
    return new String(bytes.toArray(), StandardCharsets.ISO_8859_1);
  }
}
