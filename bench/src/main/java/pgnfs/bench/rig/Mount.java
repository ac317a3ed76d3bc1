package pgnfs.bench.rig;

import static com.google.common.base.Verify.verify;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import pgnfs.fs.Bytes;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/**
 * An NFSv3 client of one volume, for one thread (RFC 1813). It caches nothing and has one call in
 * flight, so what it measures is the server. Any refusal fails the experiment.
 */
public final class Mount implements AutoCloseable {
  /** The most that one READ or WRITE carries. */
  public static final int TRANSFER = 1 << 20;

  private static final int NFS = 100_003;
  private static final int MOUNT = 100_005;
  private static final int MNT = 1;
  private static final int LOOKUP = 3;
  private static final int READ = 6;
  private static final int WRITE = 7;
  private static final int CREATE = 8;
  private static final int MKDIR = 9;
  private static final int REMOVE = 12;
  private static final int COMMIT = 21;
  private static final int NOENT = 2;
  private static final int UNCHECKED = 0;
  private static final int UNSTABLE = 0;
  private static final int FILE_SYNC = 2;
  private static final int ATTRIBUTE_BYTES = 84;

  /** A sattr3 that sets nothing. */
  private static final Bytes UNSET = Bytes.wrap(new byte[24]);

  /** A sattr3 that sets the size to zero. */
  private static final Bytes TRUNCATE =
      new XdrWriter().writeLong(0).writeInt(0).writeInt(1).writeLong(0).writeLong(0).toBytes();

  private final RpcClient rpc;
  private final Handle root;

  Mount(InetSocketAddress server, String volume) throws IOException {
    rpc = new RpcClient(server);
    XdrReader reply = rpc.call(MOUNT, 3, MNT, out -> out.writeString("/" + volume));
    verify(reply.readInt() == 0, "cannot mount %s", volume);
    root = handle(reply);
  }

  public Handle root() {
    return root;
  }

  public Optional<Handle> lookup(Handle directory, String name) throws IOException {
    XdrReader reply = send(LOOKUP, directory, out -> out.writeString(name));
    int status = reply.readInt();
    verify(status == 0 || status == NOENT, "LOOKUP failed with %s", status);
    return status == 0 ? Optional.of(handle(reply)) : Optional.empty();
  }

  /** Creates a file, or empties the one that has the name. */
  public Handle create(Handle directory, String name) throws IOException {
    return made(
        call(
            CREATE,
            directory,
            out -> out.writeString(name).writeInt(UNCHECKED).writeFixed(TRUNCATE)));
  }

  public Handle makeDirectory(Handle directory, String name) throws IOException {
    return made(call(MKDIR, directory, out -> out.writeString(name).writeFixed(UNSET)));
  }

  public void remove(Handle directory, String name) throws IOException {
    call(REMOVE, directory, out -> out.writeString(name));
  }

  public void writeStable(Handle file, long offset, Bytes data) throws IOException {
    write(file, offset, data, FILE_SYNC);
  }

  /** Writes a whole file durably, with the calls that Linux makes for one. */
  public Handle put(Handle directory, String name, Contents contents) throws IOException {
    Handle file = create(directory, name);
    boolean isOneCall = contents.size() <= TRANSFER;
    for (long offset = 0; offset < contents.size(); offset += TRANSFER) {
      write(file, offset, contents.piece(offset), isOneCall ? FILE_SYNC : UNSTABLE);
    }
    if (!isOneCall) {
      call(COMMIT, file, out -> out.writeLong(0).writeInt(0));
    }
    return file;
  }

  /** Reads a whole file, and returns what {@link Contents#checksum} does for the same bytes. */
  public long read(Handle file) throws IOException {
    var checksum = new CRC32C();
    long offset = 0;
    boolean ended;
    do {
      long start = offset;
      XdrReader reply = call(READ, file, out -> out.writeLong(start).writeInt(TRANSFER));
      if (reply.readBoolean()) {
        reply.readFixed(ATTRIBUTE_BYTES);
      }
      offset += reply.readInt();
      ended = reply.readBoolean();
      verify(ended || offset > start, "READ gave nothing");
      checksum.update(reply.readOpaque().toArray());
    } while (!ended);
    return checksum.getValue();
  }

  @Override
  public void close() throws IOException {
    rpc.close();
  }

  private void write(Handle file, long offset, Bytes data, int stability) throws IOException {
    call(
        WRITE,
        file,
        out -> out.writeLong(offset).writeInt(data.length()).writeInt(stability).writeOpaque(data));
  }

  private XdrReader call(int procedure, Handle file, Consumer<XdrWriter> rest) throws IOException {
    XdrReader reply = send(procedure, file, rest);
    int status = reply.readInt();
    verify(status == 0, "procedure %s failed with %s", procedure, status);
    return reply;
  }

  private XdrReader send(int procedure, Handle file, Consumer<XdrWriter> rest) throws IOException {
    return rpc.call(NFS, 3, procedure, out -> rest.accept(out.writeOpaque(file.bytes())));
  }

  private static Handle made(XdrReader reply) {
    verify(reply.readBoolean(), "no handle for a new file");
    return handle(reply);
  }

  private static Handle handle(XdrReader reply) {
    return new Handle(reply.readOpaque().compact());
  }
}
