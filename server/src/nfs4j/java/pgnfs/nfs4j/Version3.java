package pgnfs.nfs4j;

import com.google.common.primitives.UnsignedInts;
import java.io.IOException;
import org.dcache.nfs.ChimeraNFSException;
import org.dcache.nfs.nfsstat;
import org.dcache.nfs.v3.NfsServerV3;
import org.dcache.nfs.v3.Utils;
import org.dcache.nfs.v3.xdr.COMMIT3args;
import org.dcache.nfs.v3.xdr.COMMIT3res;
import org.dcache.nfs.v3.xdr.FSINFO3args;
import org.dcache.nfs.v3.xdr.FSINFO3res;
import org.dcache.nfs.v3.xdr.FSSTAT3args;
import org.dcache.nfs.v3.xdr.FSSTAT3res;
import org.dcache.nfs.v3.xdr.FSSTAT3resfail;
import org.dcache.nfs.v3.xdr.READ3args;
import org.dcache.nfs.v3.xdr.READ3res;
import org.dcache.nfs.v3.xdr.READDIR3args;
import org.dcache.nfs.v3.xdr.READDIR3res;
import org.dcache.nfs.v3.xdr.READDIRPLUS3args;
import org.dcache.nfs.v3.xdr.READDIRPLUS3res;
import org.dcache.nfs.v3.xdr.REMOVE3args;
import org.dcache.nfs.v3.xdr.REMOVE3res;
import org.dcache.nfs.v3.xdr.RMDIR3args;
import org.dcache.nfs.v3.xdr.RMDIR3res;
import org.dcache.nfs.v3.xdr.WRITE3args;
import org.dcache.nfs.v3.xdr.WRITE3res;
import org.dcache.nfs.v3.xdr.count3;
import org.dcache.nfs.v3.xdr.nfs3_prot;
import org.dcache.nfs.v3.xdr.size3;
import org.dcache.nfs.v3.xdr.uint32;
import org.dcache.nfs.v3.xdr.writeverf3;
import org.dcache.nfs.vfs.Inode;
import org.dcache.oncrpc4j.rpc.RpcCall;
import pgnfs.fs.FileSystem;
import pgnfs.fs.Removal;
import pgnfs.rpc.Task;
import pgnfs.xdr.XdrReader;

/** nfs4j's NFSv3, with bounds on its replies, and with storage's limits and write verifier. */
final class Version3 extends NfsServerV3 implements Adapter.Planner {
  private static final int SMALL_RESULT = 512;
  private static final int MAX_LISTING = 32 << 10;

  /** nfs4j counts a name's characters, and each takes up to this many bytes. */
  private static final int BYTES_PER_CHAR = 3;

  private final Namespace namespace;

  Version3(StorageFileSystem files) {
    super(files.exportTable(), files);
    namespace = files.namespace();
  }

  @Override
  public Adapter.Plan plan(int procedure, XdrReader in) {
    int bulk =
        switch (procedure) {
          case nfs3_prot.NFSPROC3_READ_3 -> {
            in.readOpaque();
            in.readLong();
            yield UnsignedInts.min(in.readInt(), FileSystem.MAX_TRANSFER);
          }
          case nfs3_prot.NFSPROC3_READLINK_3 -> BYTES_PER_CHAR * FileSystem.MAX_TARGET;
          case nfs3_prot.NFSPROC3_READDIR_3, nfs3_prot.NFSPROC3_READDIRPLUS_3 ->
              BYTES_PER_CHAR * MAX_LISTING;
          default -> 0;
        };
    // WRITE to LINK are the procedures that change something (RFC 1813 3.3.7 to 3.3.15).
    boolean changes =
        procedure == nfs3_prot.NFSPROC3_SETATTR_3
            || (procedure >= nfs3_prot.NFSPROC3_WRITE_3 && procedure <= nfs3_prot.NFSPROC3_LINK_3);
    Task.Mode mode = changes ? Task.Mode.ONCE : Task.Mode.BLOCKING;
    return new Adapter.Plan(mode, SMALL_RESULT + bulk, this);
  }

  @Override
  public READ3res NFSPROC3_READ_3(RpcCall call, READ3args arguments) {
    lower(arguments.count, FileSystem.MAX_TRANSFER);
    return super.NFSPROC3_READ_3(call, arguments);
  }

  @Override
  public READDIR3res NFSPROC3_READDIR_3(RpcCall call, READDIR3args arguments) {
    lower(arguments.count, MAX_LISTING);
    return super.NFSPROC3_READDIR_3(call, arguments);
  }

  @Override
  public READDIRPLUS3res NFSPROC3_READDIRPLUS_3(RpcCall call, READDIRPLUS3args arguments) {
    lower(arguments.dircount, MAX_LISTING);
    lower(arguments.maxcount, MAX_LISTING);
    return super.NFSPROC3_READDIRPLUS_3(call, arguments);
  }

  @Override
  public WRITE3res NFSPROC3_WRITE_3(RpcCall call, WRITE3args arguments) {
    Call.current().reportsVerifier = true;
    WRITE3res result = super.NFSPROC3_WRITE_3(call, arguments);
    if (result.status == nfsstat.NFS_OK) {
      result.resok.verf = new writeverf3(Call.current().verifierBytes());
    }
    return result;
  }

  @Override
  public COMMIT3res NFSPROC3_COMMIT_3(RpcCall call, COMMIT3args arguments) {
    COMMIT3res result = super.NFSPROC3_COMMIT_3(call, arguments);
    if (result.status == nfsstat.NFS_OK) {
      result.resok.verf = new writeverf3(Call.current().verifierBytes());
    }
    return result;
  }

  @Override
  public REMOVE3res NFSPROC3_REMOVE_3(RpcCall call, REMOVE3args arguments) {
    Call.current().removal = Removal.FILE;
    return super.NFSPROC3_REMOVE_3(call, arguments);
  }

  @Override
  public RMDIR3res NFSPROC3_RMDIR_3(RpcCall call, RMDIR3args arguments) {
    Call.current().removal = Removal.DIRECTORY;
    return super.NFSPROC3_RMDIR_3(call, arguments);
  }

  /** nfs4j asks for the usage before it looks at the handle that names the volume. */
  @Override
  public FSSTAT3res NFSPROC3_FSSTAT_3(RpcCall call, FSSTAT3args arguments) {
    try {
      namespace.check(Inode.forNfsHandle(arguments.fsroot.data));
    } catch (IOException | IllegalArgumentException e) {
      var refusal = new FSSTAT3res();
      refusal.status =
          e instanceof ChimeraNFSException error ? error.getStatus() : nfsstat.NFSERR_BADHANDLE;
      refusal.resfail = new FSSTAT3resfail();
      refusal.resfail.obj_attributes = Utils.defaultPostOpAttr();
      return refusal;
    }
    return super.NFSPROC3_FSSTAT_3(call, arguments);
  }

  /** nfs4j names 32 KiB for a transfer and 4 GiB for a file, whatever the file system can do. */
  @Override
  public FSINFO3res NFSPROC3_FSINFO_3(RpcCall call, FSINFO3args arguments) {
    FSINFO3res result = super.NFSPROC3_FSINFO_3(call, arguments);
    if (result.status == nfsstat.NFS_OK) {
      var transfer = new uint32(FileSystem.MAX_TRANSFER);
      result.resok.rtmax = transfer;
      result.resok.rtpref = transfer;
      result.resok.wtmax = transfer;
      result.resok.wtpref = transfer;
      result.resok.maxfilesize = new size3(FileSystem.MAX_SIZE);
    }
    return result;
  }

  private static void lower(count3 count, int max) {
    count.value.value = UnsignedInts.min(count.value.value, max);
  }
}
