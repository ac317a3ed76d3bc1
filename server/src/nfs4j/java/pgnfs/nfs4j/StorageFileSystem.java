package pgnfs.nfs4j;

import com.google.common.math.LongMath;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import javax.security.auth.Subject;
import org.dcache.nfs.ExportTable;
import org.dcache.nfs.status.AttrNotSuppException;
import org.dcache.nfs.status.InvalException;
import org.dcache.nfs.status.NotSuppException;
import org.dcache.nfs.status.PermException;
import org.dcache.nfs.v4.NfsIdMapping;
import org.dcache.nfs.v4.xdr.nfsace4;
import org.dcache.nfs.vfs.AclCheckable;
import org.dcache.nfs.vfs.DirectoryEntry;
import org.dcache.nfs.vfs.DirectoryStream;
import org.dcache.nfs.vfs.FsStat;
import org.dcache.nfs.vfs.Inode;
import org.dcache.nfs.vfs.Stat;
import org.dcache.nfs.vfs.VirtualFileSystem;
import org.dcache.oncrpc4j.rpc.RpcDispatchable;
import pgnfs.access.AccessBits;
import pgnfs.access.Resolver;
import pgnfs.base.Bytes;
import pgnfs.export.Gatekeeper;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Attributes;
import pgnfs.fs.Changed;
import pgnfs.fs.Copied;
import pgnfs.fs.Created;
import pgnfs.fs.Data;
import pgnfs.fs.Device;
import pgnfs.fs.FileOffset;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FileType;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.NewFile;
import pgnfs.fs.NewTime;
import pgnfs.fs.Page;
import pgnfs.fs.Removal;
import pgnfs.fs.Stability;
import pgnfs.fs.Usage;
import pgnfs.fs.Volumes;
import pgnfs.fs.Written;
import pgnfs.fs.XattrMode;
import pgnfs.fs.XattrName;
import pgnfs.handle.Handles;

/**
 * A server's volumes as one nfs4j file system, whose root has a directory for each volume.
 *
 * <p>Give nfs4j's programs this and {@link #exportTable}, and wrap each with {@link #serving}.
 * Every method then acts as the caller whom the export rules make of the current call. The subjects
 * that nfs4j passes to some methods are not used, since they have not been through those rules.
 */
public final class StorageFileSystem implements VirtualFileSystem {
  private final Namespace namespace;

  public StorageFileSystem(Volumes volumes, Handles handles, Gatekeeper gatekeeper) {
    namespace = new Namespace(new Resolver(volumes, handles, gatekeeper));
  }

  /**
   * Returns a program that tells the file system who makes each call. It throws {@link
   * Unavailable}, and sends no reply, once storage has stopped or been replaced.
   */
  public static RpcDispatchable serving(RpcDispatchable program) {
    return call -> Call.serve(program, call);
  }

  /** Returns a table that leaves every decision to this file system. */
  public ExportTable exportTable() {
    return new OpenExports(namespace);
  }

  Namespace namespace() {
    return namespace;
  }

  @Override
  public Inode getRootInode() {
    return Namespace.ROOT;
  }

  /** Describes the volume that the call used last, or else all that it may use. */
  @Override
  public FsStat getFsStat() throws IOException {
    FileSystem last = Call.current().volume;
    var sum = new FsStat(0, 0, 0, 0);
    for (FileSystem volume : last == null ? namespace.visible() : List.of(last)) {
      Usage usage = Errors.translating(volume::usage);
      sum =
          new FsStat(
              LongMath.saturatedAdd(sum.getTotalSpace(), usage.totalBytes()),
              LongMath.saturatedAdd(sum.getTotalFiles(), usage.totalFiles()),
              LongMath.saturatedAdd(sum.getUsedSpace(), usage.usedBytes()),
              LongMath.saturatedAdd(sum.getUsedFiles(), usage.usedFiles()));
    }
    return sum;
  }

  @Override
  public Stat getattr(Inode inode) throws IOException {
    if (Namespace.isRoot(inode)) {
      Call.current().volume = null;
      return Stats.ofRoot(namespace.visible());
    }
    return namespace.use(inode, it -> Stats.of(it.volume(), it.volume().attributes(it.inode())));
  }

  @Override
  public void setattr(Inode inode, Stat stat) throws IOException {
    AttributeUpdate literal = Stats.toUpdate(stat, StorageFileSystem::at);
    try {
      update(inode, literal);
    } catch (PermException e) {
      // nfs4j turns "the server's time" into a number, which only the owner may set.
      long start = Call.current().startMillis;
      long end = System.currentTimeMillis();
      AttributeUpdate meant =
          Stats.toUpdate(stat, time -> time >= start && time <= end ? NewTime.NOW : at(time));
      if (meant.equals(literal)) {
        throw e;
      }
      update(inode, meant);
    }
  }

  @Override
  public int access(Subject subject, Inode inode, int mode) throws IOException {
    if (Namespace.isRoot(inode)) {
      return mode & AccessBits.OF_PSEUDO_ROOT;
    }
    return namespace.use(inode, it -> AccessBits.of(it, mode).granted());
  }

  @Override
  public Inode lookup(Inode parent, String name) throws IOException {
    if (Namespace.isRoot(parent)) {
      return namespace.volumeRoot(name);
    }
    return namespace.use(
        parent,
        it -> {
          Attributes file =
              switch (name) {
                case "." -> it.parent().directory();
                case ".." -> it.parent().file();
                default -> it.lookup(Name.of(name)).file();
              };
          return namespace.inode(it.volume(), file.id());
        });
  }

  @Override
  public Inode parentOf(Inode inode) throws IOException {
    boolean isTop =
        Namespace.isRoot(inode)
            || namespace.use(inode, it -> it.inode().equals(it.volume().root()));
    return isTop ? Namespace.ROOT : lookup(inode, "..");
  }

  @Override
  public DirectoryStream list(Inode inode, byte[] verifier, long cookie) throws IOException {
    if (!Namespace.isRoot(inode)) {
      return namespace.use(inode, it -> Listing.of(namespace, it, cookie));
    }
    List<DirectoryEntry> entries = new ArrayList<>();
    for (FileSystem volume : namespace.visible()) {
      Inode root = namespace.inode(volume, volume.root());
      long position = Page.FIRST_COOKIE + entries.size();
      entries.add(new DirectoryEntry(volume.name().value(), root, getattr(root), position));
    }
    return new DirectoryStream(entries).tail(cookie);
  }

  /** Cookies outlive their entries, so there is nothing to verify. */
  @Override
  public byte[] directoryVerifier(Inode inode) {
    return DirectoryStream.ZERO_VERIFIER.clone();
  }

  @Override
  public Inode create(Inode parent, Stat.Type type, String name, Subject subject, int mode)
      throws IOException {
    FileType wanted =
        switch (type) {
          case REGULAR -> FileType.REGULAR;
          case DIRECTORY -> FileType.DIRECTORY;
          case FIFO -> FileType.FIFO;
          case SOCK -> FileType.SOCKET;
          // nfs4j does not pass on a device's numbers.
          case BLOCK, CHAR, SYMLINK, LEGACY -> throw new NotSuppException();
        };
    return make(parent, name, new NewFile.Plain(wanted, Device.NONE), mode);
  }

  @Override
  public Inode mkdir(Inode parent, String name, Subject subject, int mode) throws IOException {
    return make(parent, name, NewFile.DIRECTORY, mode);
  }

  @Override
  public Inode symlink(Inode parent, String name, String target, Subject subject, int mode)
      throws IOException {
    return make(parent, name, new NewFile.Symlink(Bytes.utf8(target)), mode);
  }

  @Override
  public String readlink(Inode inode) throws IOException {
    return Wire.text(namespace.use(inode, it -> it.volume().readLink(it.inode())));
  }

  @Override
  public Inode link(Inode parent, Inode file, String name, Subject subject) throws IOException {
    namespace.change(
        parent,
        it ->
            it.volume().link(it.caller(), namespace.neighbor(it, file), it.inode(), Name.of(name)));
    return Inode.innerInode(file);
  }

  @Override
  public void remove(Inode parent, String name) throws IOException {
    Removal removal = Call.current().removal;
    namespace.change(
        parent, it -> it.volume().remove(it.caller(), it.inode(), Name.of(name), removal));
  }

  @Override
  public boolean move(Inode from, String oldName, Inode to, String newName) throws IOException {
    return namespace.change(
        from,
        it -> {
          InodeId target = namespace.neighbor(it, to);
          Changed source =
              it.volume()
                  .rename(it.caller(), it.inode(), Name.of(oldName), target, Name.of(newName))
                  .from();
          return source.before().change() != source.after().change();
        });
  }

  @Override
  @SuppressWarnings("deprecation") // nfs4j's NFSv3 still calls it.
  public int read(Inode inode, byte[] data, long offset, int count) throws IOException {
    return read(inode, ByteBuffer.wrap(data, 0, count), offset);
  }

  @Override
  public int read(Inode inode, ByteBuffer data, long offset) throws IOException {
    return read(inode, data, offset, () -> {});
  }

  @Override
  public int read(Inode inode, ByteBuffer data, long offset, Runnable onEnd) throws IOException {
    int length = Math.min(data.remaining(), FileSystem.MAX_TRANSFER);
    Data read =
        namespace.use(inode, it -> it.volume().read(it.caller(), it.inode(), offset, length));
    read.parts().forEach(part -> part.copyTo(data));
    if (read.endOfFile()) {
      onEnd.run();
    }
    return read.length();
  }

  @Override
  @SuppressWarnings("deprecation") // nfs4j's NFSv3 still calls it.
  public WriteResult write(Inode inode, byte[] data, long offset, int count, StabilityLevel level)
      throws IOException {
    if (count < 0 || count > data.length) {
      throw new InvalException();
    }
    return write(inode, ByteBuffer.wrap(data, 0, count), offset, level);
  }

  /**
   * Writes stably unless the server reports storage's write verifier. nfs4j's own never changes, so
   * clients would not send again what a failure of the database has lost.
   */
  @Override
  public WriteResult write(Inode inode, ByteBuffer data, long offset, StabilityLevel level)
      throws IOException {
    Call call = Call.current();
    Stability wanted =
        level == StabilityLevel.UNSTABLE && call.reportsVerifier
            ? Stability.UNSTABLE
            : Stability.STABLE;
    // Storage keeps the array, and nfs4j may use its buffer again.
    byte[] copy = new byte[Math.min(data.remaining(), FileSystem.MAX_TRANSFER)];
    data.get(copy);
    Written written =
        namespace.change(
            inode,
            it -> it.volume().write(it.caller(), it.inode(), offset, Bytes.wrap(copy), wanted));
    call.verifier = written.verifier();
    boolean isStable = written.stability() == Stability.STABLE;
    return new WriteResult(
        isStable ? StabilityLevel.FILE_SYNC : StabilityLevel.UNSTABLE, copy.length);
  }

  @Override
  public void commit(Inode inode, long offset, int count) throws IOException {
    Call.current().verifier = namespace.use(inode, it -> it.volume().commit(it.inode())).verifier();
  }

  /** Has finished when it returns, since a copy shares what is stored. */
  @Override
  public CompletableFuture<Long> copyFileRange(
      Inode source, long sourceOffset, Inode target, long targetOffset, long length) {
    try {
      Copied copied =
          namespace.change(
              target,
              it -> {
                var from = new FileOffset(namespace.neighbor(it, source), sourceOffset);
                // Zero means all the rest (RFC 7862 15.2.3).
                long count =
                    length == 0
                        ? it.volume().attributes(from.file()).size() - sourceOffset
                        : length;
                return it.volume().copy(it.caller(), from, it.at(targetOffset), count);
              });
      Call.current().verifier = copied.target().verifier();
      return CompletableFuture.completedFuture(copied.count());
    } catch (IOException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  @Override
  public byte[] getXattr(Inode inode, String name) throws IOException {
    return namespace.use(inode, it -> it.xattr(XattrName.of(name))).toArray();
  }

  @Override
  public String[] listXattrs(Inode inode) throws IOException {
    List<XattrName> names =
        Namespace.isRoot(inode) ? List.of() : namespace.use(inode, it -> it.xattrNames());
    return names.stream().map(name -> Wire.text(name.bytes())).toArray(String[]::new);
  }

  @Override
  public void setXattr(Inode inode, String name, byte[] value, SetXattrMode mode)
      throws IOException {
    XattrMode how =
        switch (mode) {
          case CREATE -> XattrMode.CREATE;
          case REPLACE -> XattrMode.REPLACE;
          case EITHER -> XattrMode.EITHER;
        };
    Bytes copy = Bytes.wrap(value.clone());
    namespace.change(
        inode, it -> it.volume().setXattr(it.caller(), it.inode(), XattrName.of(name), copy, how));
  }

  @Override
  public void removeXattr(Inode inode, String name) throws IOException {
    namespace.change(
        inode, it -> it.volume().removeXattr(it.caller(), it.inode(), XattrName.of(name)));
  }

  /**
   * Shows none, though storage enforces them. For a change of mode, nfs4j edits what this returns
   * and sets the result, which {@link #setAcl} could not tell from a client's own ACL.
   */
  @Override
  public nfsace4[] getAcl(Inode inode) throws IOException {
    namespace.check(inode);
    return new nfsace4[0];
  }

  /** Accepts the empty ACL, which nfs4j sets with every change of mode. */
  @Override
  public void setAcl(Inode inode, nfsace4[] acl) throws IOException {
    namespace.check(inode);
    if (acl.length > 0) {
      throw new AttrNotSuppException();
    }
  }

  @Override
  public AclCheckable getAclCheckable() {
    return AclCheckable.UNDEFINED_ALL;
  }

  @Override
  public boolean hasIOLayout(Inode inode) {
    return false;
  }

  @Override
  public NfsIdMapping getIdMapper() {
    return new NumericOwners();
  }

  @Override
  public boolean getCaseInsensitive() {
    return false;
  }

  @Override
  public boolean getCasePreserving() {
    return true;
  }

  private Inode make(Inode parent, String name, NewFile what, int mode) throws IOException {
    AttributeUpdate initial = AttributeUpdate.NONE.withMode(mode & Stats.PERMISSION_BITS);
    return namespace.change(
        parent,
        it -> {
          Created made = it.volume().create(it.caller(), it.inode(), Name.of(name), what, initial);
          return namespace.inode(it.volume(), made.file().id());
        });
  }

  private void update(Inode inode, AttributeUpdate update) throws IOException {
    namespace.change(inode, it -> it.volume().setAttributes(it.caller(), it.inode(), update));
  }

  private static NewTime at(long millis) {
    return new NewTime.At(Instant.ofEpochMilli(millis));
  }
}
