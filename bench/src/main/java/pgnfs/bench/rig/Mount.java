package pgnfs.bench.rig;

import static com.google.common.base.Verify.verify;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.zip.CRC32C;
import pgnfs.base.Bytes;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.Nfs3Client.Procedure;
import pgnfs.wire.RpcClient;

/**
 * An NFSv3 client of one volume, for one thread (RFC 1813). It caches nothing and has one call in
 * flight, so what it measures is the server. Any refusal fails the experiment.
 */
public final class Mount implements AutoCloseable {
  /** The most that one READ or WRITE carries. */
  public static final int TRANSFER = 1 << 20;

  private static final int NOENT = 2;
  private static final int UNSTABLE = 0;
  private static final int FILE_SYNC = 2;

  /** The size of a page of a listing, which is what Linux asks for at first. */
  private static final int PAGE_BYTES = 32 << 10;

  /** How to CREATE: unchecked, with a sattr3 that sets the size to zero. */
  private static final Bytes TRUNCATING = RpcClient.words(0, 0, 0, 0, 1, 0, 0, 0, 0);

  /** Only ends a run that hangs. */
  private static final Duration TIMEOUT = Duration.ofMinutes(2);

  private final Nfs3Client nfs;
  private final Handle root;

  Mount(InetSocketAddress server, Handle root) throws IOException {
    this.root = root;
    nfs = new Nfs3Client(new RpcClient(server).within(TIMEOUT)).lenient();
  }

  static Handle findRoot(InetSocketAddress mountServer, String volume) throws IOException {
    try (Nfs3Client mounter = new Nfs3Client(mountServer).lenient()) {
      return handle(mounter.mount("/" + volume));
    }
  }

  public Handle root() {
    return root;
  }

  public Optional<Handle> lookup(Handle directory, String name) throws IOException {
    try {
      return Optional.of(handle(nfs.lookup(directory.bytes(), name)));
    } catch (Nfs3Client.Failure e) {
      verify(e.status() == NOENT, "LOOKUP failed with %s", e.status());
      return Optional.empty();
    }
  }

  /** Creates a file, or empties the one that has the name. */
  public Handle create(Handle directory, String name) throws IOException {
    return handle(nfs.make(Procedure.CREATE, directory.bytes(), name, TRUNCATING));
  }

  public Handle makeDirectory(Handle directory, String name) throws IOException {
    return handle(nfs.make(Procedure.MKDIR, directory.bytes(), name, Nfs3Client.UNSET));
  }

  public void remove(Handle directory, String name) throws IOException {
    nfs.remove(directory.bytes(), name);
  }

  public void removeDirectory(Handle directory, String name) throws IOException {
    nfs.rmdir(directory.bytes(), name);
  }

  public void rename(Handle from, String name, Handle to, String newName) throws IOException {
    nfs.rename(from.bytes(), name, to.bytes(), newName);
  }

  public void link(Handle file, Handle directory, String name) throws IOException {
    nfs.link(file.bytes(), directory.bytes(), name);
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
    Nfs3Client.Entries page;
    do {
      page = nfs.readdirplus(directory.bytes(), cookie, PAGE_BYTES, PAGE_BYTES);
      for (Nfs3Client.Entry entry : page.entries()) {
        if (!entry.name().startsWith(".")) {
          names.add(entry.name());
        }
        cookie = entry.cookie();
      }
      afterEachPage.run();
    } while (!page.eof());
    return names;
  }

  /** Writes a whole file durably, with the calls that Linux makes for one. */
  public Handle put(Handle directory, String name, Contents contents) throws IOException {
    Handle file = create(directory, name);
    boolean isOneCall = contents.size() <= TRANSFER;
    for (long offset = 0; offset < contents.size(); offset += TRANSFER) {
      nfs.write(file.bytes(), offset, contents.piece(offset), isOneCall ? FILE_SYNC : UNSTABLE);
    }
    if (!isOneCall) {
      nfs.commit(file.bytes());
    }
    return file;
  }

  /** Reads a whole file, and returns what {@link Contents#checksum} does for the same bytes. */
  public long read(Handle file) throws IOException {
    var checksum = new CRC32C();
    long offset = 0;
    Nfs3Client.Read read;
    do {
      read = nfs.read(file.bytes(), offset, TRANSFER);
      verify(read.eof() || read.count() > 0, "READ gave nothing");
      offset += read.count();
      checksum.update(read.data().toArray());
    } while (!read.eof());
    return checksum.getValue();
  }

  @Override
  public void close() throws IOException {
    nfs.close();
  }

  /** Copies the handle, so that it does not keep its whole reply in memory. */
  private static Handle handle(Bytes bytes) {
    return new Handle(bytes.compact());
  }
}
