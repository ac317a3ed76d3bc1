package pgnfs.wire;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/**
 * Speaks NFSv3 and MOUNT. It decodes every reply to its last byte, failures too, so each test also
 * checks the shape of its replies.
 */
public final class Nfs3Client implements AutoCloseable {
  public static final int NFS = 100_003;
  public static final int MOUNT = 100_005;

  private static final int JUKEBOX = 10_008;
  private static final int MAX_TRIES = 300;
  private static final Duration RETRY_PAUSE = Duration.ofMillis(100);

  /** A sattr3 that sets nothing. */
  public static final Bytes UNSET = RpcClient.words(0, 0, 0, 0, 0, 0);

  /** The procedures in the order of their numbers, with how many attributes a failure has. */
  public enum Procedure {
    NULL(0),
    GETATTR(0),
    SETATTR(2),
    LOOKUP(1),
    ACCESS(1),
    READLINK(1),
    READ(1),
    WRITE(2),
    CREATE(2),
    MKDIR(2),
    SYMLINK(2),
    MKNOD(2),
    REMOVE(2),
    RMDIR(2),
    RENAME(4),
    LINK(3),
    READDIR(1),
    READDIRPLUS(1),
    FSSTAT(1),
    FSINFO(1),
    PATHCONF(1),
    COMMIT(2);

    private final int failureAttributes;

    Procedure(int failureAttributes) {
      this.failureAttributes = failureAttributes;
    }
  }

  /** A status other than OK. The message is its number. */
  public static final class Failure extends RuntimeException {
    private final int status;

    Failure(int status) {
      super(Integer.toString(status));
      this.status = status;
    }

    public int status() {
      return status;
    }
  }

  /** A fattr3. */
  public record Stat(
      int type,
      int mode,
      int links,
      int uid,
      int gid,
      long size,
      long used,
      long device,
      long fsid,
      long fileId,
      long atime,
      long mtime,
      long ctime) {
    private static final Stat ABSENT = new Stat(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);

    static Stat read(XdrReader in) {
      return new Stat(
          in.readInt(),
          in.readInt(),
          in.readInt(),
          in.readInt(),
          in.readInt(),
          in.readLong(),
          in.readLong(),
          in.readLong(),
          in.readLong(),
          in.readLong(),
          in.readLong(),
          in.readLong(),
          in.readLong());
    }

    public static @Nullable Stat readPostOp(XdrReader in) {
      return in.readOptional(Stat::read);
    }
  }

  /** A wcc_data with both its halves. */
  public record Change(long sizeBefore, long mtimeBefore, long ctimeBefore, Stat after) {
    public static Change read(XdrReader in) {
      assertThat(in.readBoolean()).as("attributes before").isTrue();
      return new Change(
          in.readLong(), in.readLong(), in.readLong(), requireNonNull(Stat.readPostOp(in)));
    }
  }

  /** The results of a WRITE. */
  public record Wrote(Change change, int count, int committed, long verifier) {}

  /** The results of a READ. */
  public record Read(Stat file, int count, boolean eof, Bytes data) {}

  /** An entry of a listing. */
  public record Entry(
      long fileId, String name, long cookie, @Nullable Stat stat, @Nullable Bytes handle) {}

  /** One reply of a listing, and the size that maxcount limits. */
  public record Entries(List<Entry> entries, boolean eof, int bytes) {}

  private final RpcClient rpc;
  private boolean isLenient;

  public Nfs3Client(InetSocketAddress server) throws IOException {
    this(new RpcClient(server));
  }

  public Nfs3Client(RpcClient rpc) {
    this.rpc = rpc;
  }

  /** Accepts replies without attributes, which other servers send, and gives zeros for those. */
  public Nfs3Client lenient() {
    isLenient = true;
    return this;
  }

  public RpcClient rpc() {
    return rpc;
  }

  public Nfs3Client as(@Nullable Caller caller) {
    rpc.as(caller);
    return this;
  }

  @SuppressWarnings("EnumOrdinal") // The procedures are in the order of their numbers.
  public <T> T call(
      Procedure procedure, Consumer<XdrWriter> arguments, Function<XdrReader, T> results)
      throws IOException {
    XdrReader in = rpc.call(NFS, 3, procedure.ordinal(), arguments);
    int status = in.readInt();
    // A hard mount also tries again when it is told to.
    for (int tries = 0; status == JUKEBOX && rpc.resends() && tries < MAX_TRIES; tries++) {
      Uninterruptibles.sleepUninterruptibly(RETRY_PAUSE);
      in = rpc.call(NFS, 3, procedure.ordinal(), arguments);
      status = in.readInt();
    }
    if (status != 0) {
      for (int i = 0; i < procedure.failureAttributes; i++) {
        Stat.readPostOp(in);
      }
      assertThat(in.remaining()).as("bytes after a failure").isZero();
      throw new Failure(status);
    }
    T result = results.apply(in);
    assertThat(in.remaining()).as("bytes after the results").isZero();
    return result;
  }

  public Bytes mount(String path) throws IOException {
    XdrReader in = rpc.call(MOUNT, 3, 1, out -> out.writeString(path));
    int status = in.readInt();
    if (status != 0) {
      throw new Failure(status);
    }
    Bytes handle = in.readOpaque(64);
    if (!isLenient) {
      assertThat(in.readList(2, XdrReader::readInt)).as("the flavors").startsWith(1);
    }
    return handle;
  }

  public Stat getattr(Bytes file) throws IOException {
    return call(Procedure.GETATTR, out -> out.writeOpaque(file), Stat::read);
  }

  /** Sets attributes, given as a sattr3 and, if there is one, the guard's ctime. */
  public Change setattr(Bytes file, Bytes sattr, long... guard) throws IOException {
    return call(
        Procedure.SETATTR,
        out -> {
          out.writeOpaque(file).writeFixed(sattr).writeInt(guard.length);
          Arrays.stream(guard).forEach(out::writeLong);
        },
        this::change);
  }

  /** Returns a sattr3 that sets the mode. */
  public static Bytes mode(int mode) {
    return RpcClient.words(1, mode, 0, 0, 0, 0, 0);
  }

  public Bytes lookup(Bytes directory, String name) throws IOException {
    return call(
        Procedure.LOOKUP,
        out -> out.writeOpaque(directory).writeString(name),
        in -> {
          Bytes handle = in.readOpaque(64);
          skipPostOp(skipPostOp(in));
          return handle;
        });
  }

  public int access(Bytes file, int asked) throws IOException {
    return call(
        Procedure.ACCESS,
        out -> out.writeOpaque(file).writeInt(asked),
        in -> skipPostOp(in).readInt());
  }

  public Bytes readlink(Bytes link) throws IOException {
    return call(
        Procedure.READLINK, out -> out.writeOpaque(link), in -> skipPostOp(in).readOpaque());
  }

  public Read read(Bytes file, long offset, int count) throws IOException {
    return call(
        Procedure.READ,
        out -> out.writeOpaque(file).writeLong(offset).writeInt(count),
        in -> new Read(postOp(in), in.readInt(), in.readBoolean(), in.readOpaque()));
  }

  public Wrote write(Bytes file, long offset, Bytes data, int stable) throws IOException {
    return call(
        Procedure.WRITE,
        out ->
            out.writeOpaque(file)
                .writeLong(offset)
                .writeInt(data.length())
                .writeInt(stable)
                .writeOpaque(data),
        in -> new Wrote(change(in), in.readInt(), in.readInt(), in.readLong()));
  }

  /** Returns the verifier. */
  public long commit(Bytes file) throws IOException {
    return call(
        Procedure.COMMIT,
        out -> out.writeOpaque(file).writeLong(0).writeInt(0),
        in -> {
          change(in);
          return in.readLong();
        });
  }

  /** Calls CREATE, MKDIR, SYMLINK or MKNOD. {@code how} is what follows the name. */
  public Bytes make(Procedure procedure, Bytes directory, String name, Bytes... how)
      throws IOException {
    return call(
        procedure,
        out -> Arrays.stream(how).forEach(out.writeOpaque(directory).writeString(name)::writeFixed),
        in -> {
          Bytes handle = requireNonNull(in.readOptional(XdrReader::readOpaque));
          change(skipPostOp(in));
          return handle;
        });
  }

  /** Makes a guarded CREATE. */
  public Bytes create(Bytes directory, String name) throws IOException {
    return make(Procedure.CREATE, directory, name, RpcClient.words(1), UNSET);
  }

  public Bytes mkdir(Bytes directory, String name, int mode) throws IOException {
    return make(Procedure.MKDIR, directory, name, mode(mode));
  }

  public Bytes symlink(Bytes directory, String name, String target) throws IOException {
    return make(
        Procedure.SYMLINK, directory, name, UNSET, new XdrWriter().writeString(target).toBytes());
  }

  public Change remove(Bytes directory, String name) throws IOException {
    return call(
        Procedure.REMOVE, out -> out.writeOpaque(directory).writeString(name), this::change);
  }

  public Change rmdir(Bytes directory, String name) throws IOException {
    return call(Procedure.RMDIR, out -> out.writeOpaque(directory).writeString(name), this::change);
  }

  public List<Change> rename(Bytes from, String oldName, Bytes to, String newName)
      throws IOException {
    return call(
        Procedure.RENAME,
        out -> out.writeOpaque(from).writeString(oldName).writeOpaque(to).writeString(newName),
        in -> List.of(change(in), change(in)));
  }

  /** Returns the file as it is afterwards. */
  public Stat link(Bytes file, Bytes directory, String name) throws IOException {
    return call(
        Procedure.LINK,
        out -> out.writeOpaque(file).writeOpaque(directory).writeString(name),
        in -> {
          Stat stat = postOp(in);
          change(in);
          return stat;
        });
  }

  public Entries readdir(Bytes directory, long cookie, int count) throws IOException {
    return call(
        Procedure.READDIR,
        out -> out.writeOpaque(directory).writeLong(cookie).writeLong(0).writeInt(count),
        in -> readEntries(in, false));
  }

  public Entries readdirplus(Bytes directory, long cookie, int dirCount, int maxCount)
      throws IOException {
    return call(
        Procedure.READDIRPLUS,
        out ->
            out.writeOpaque(directory)
                .writeLong(cookie)
                .writeLong(0)
                .writeInt(dirCount)
                .writeInt(maxCount),
        in -> readEntries(in, true));
  }

  /** Calls FSSTAT, FSINFO or PATHCONF, and returns what follows the attributes. */
  public Bytes describe(Procedure procedure, Bytes file) throws IOException {
    return call(
        procedure, out -> out.writeOpaque(file), in -> skipPostOp(in).readFixed(in.remaining()));
  }

  @Override
  public void close() throws IOException {
    rpc.close();
  }

  private Stat postOp(XdrReader in) {
    Stat stat = Stat.readPostOp(in);
    return isLenient && stat == null ? Stat.ABSENT : requireNonNull(stat, "attributes after");
  }

  private Change change(XdrReader in) {
    if (!isLenient) {
      return Change.read(in);
    }
    return in.readBoolean()
        ? new Change(in.readLong(), in.readLong(), in.readLong(), postOp(in))
        : new Change(0, 0, 0, postOp(in));
  }

  private XdrReader skipPostOp(XdrReader in) {
    postOp(in);
    return in;
  }

  private Entries readEntries(XdrReader in, boolean plus) {
    int bytes = in.remaining();
    skipPostOp(in).readLong();
    var entries = new ArrayList<Entry>();
    while (in.readBoolean()) {
      entries.add(
          new Entry(
              in.readLong(),
              in.readOpaque().toString(),
              in.readLong(),
              plus ? Stat.readPostOp(in) : null,
              plus ? in.readOptional(XdrReader::readOpaque) : null));
    }
    return new Entries(entries, in.readBoolean(), bytes);
  }
}
