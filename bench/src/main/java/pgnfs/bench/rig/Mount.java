package pgnfs.bench.rig;

import static com.google.common.base.Verify.verify;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import pgnfs.base.Bytes;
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
  private static final int RMDIR = 13;
  private static final int RENAME = 14;
  private static final int LINK = 15;
  private static final int READDIRPLUS = 17;
  private static final int COMMIT = 21;
  private static final int NOENT = 2;
  private static final int UNCHECKED = 0;
  private static final int UNSTABLE = 0;
  private static final int FILE_SYNC = 2;
  private static final int ATTRIBUTE_BYTES = 84;

  /** The size of a page of a listing, which is what Linux asks for at first. */
  private static final int PAGE_BYTES = 32 << 10;

  /** A sattr3 that sets nothing. */
  private static final Bytes UNSET = Bytes.wrap(new byte[24]);

  /** A sattr3 that sets the size to zero. */
  private static final Bytes TRUNCATE =
      new XdrWriter().writeLong(0).writeInt(0).writeInt(1).writeLong(0).writeLong(0).toBytes();

  private final RpcClient rpc;
  private final Handle root;

  Mount(InetSocketAddress server, InetSocketAddress mountServer, String volume) throws IOException {
    try (var mounter = new RpcClient(mountServer)) {
      XdrReader reply = mounter.call(MOUNT, 3, MNT, out -> out.writeString("/" + volume));
      verify(reply.readInt() == 0, "cannot mount %s", volume);
      root = handle(reply);
    }
    rpc = new RpcClient(server);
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

  public void removeDirectory(Handle directory, String name) throws IOException {
    call(RMDIR, directory, out -> out.writeString(name));
  }

  public void rename(Handle from, String name, Handle to, String newName) throws IOException {
    call(RENAME, from, out -> out.writeString(name).writeOpaque(to.bytes()).writeString(newName));
  }

  public void link(Handle file, Handle directory, String name) throws IOException {
    call(LINK, file, out -> out.writeOpaque(directory.bytes()).writeString(name));
  }

  /** Lists a directory with attributes, and counts the names that do not start with a dot. */
  public int countEntries(Handle directory) throws IOException {
    return countEntries(directory, () -> {});
  }

  public int countEntries(Handle directory, Runnable afterEachPage) throws IOException {
    return list(directory, afterEachPage).size();
  }

  /** Returns the names that do not start with a dot. */
  public List<String> list(Handle directory, Runnable afterEachPage) throws IOException {
    List<String> names = new ArrayList<>();
    long cookie = 0;
    long verifier = 0;
    XdrReader page;
    do {
      long after = cookie;
      long known = verifier;
      page =
          call(
              READDIRPLUS,
              directory,
              out ->
                  out.writeLong(after).writeLong(known).writeInt(PAGE_BYTES).writeInt(PAGE_BYTES));
      skipAttributes(page);
      verifier = page.readLong();
      while (page.readBoolean()) {
        page.readLong(); // The file id.
        Bytes name = page.readOpaque();
        if (name.get(0) != '.') {
          names.add(name.toString());
        }
        cookie = page.readLong();
        skipAttributes(page);
        page.readOptional(XdrReader::readOpaque);
      }
      afterEachPage.run();
    } while (!page.readBoolean());
    return names;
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
      skipAttributes(reply);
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

  private static void skipAttributes(XdrReader reply) {
    if (reply.readBoolean()) {
      reply.readFixed(ATTRIBUTE_BYTES);
    }
  }

  private static Handle made(XdrReader reply) {
    verify(reply.readBoolean(), "no handle for a new file");
    return handle(reply);
  }

  private static Handle handle(XdrReader reply) {
    return new Handle(reply.readOpaque().compact());
  }
}
