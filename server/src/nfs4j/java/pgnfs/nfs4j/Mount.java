package pgnfs.nfs4j;

import org.dcache.nfs.v3.MountServer;
import org.dcache.nfs.v3.xdr.dirpath;
import org.dcache.nfs.v3.xdr.mount_prot;
import org.dcache.nfs.v3.xdr.mountres3;
import org.dcache.nfs.v3.xdr.mountstat3;
import pgnfs.access.identity.Credential;
import pgnfs.rpc.Task;

/** nfs4j's MOUNT. Each call gets a new one, since its list of mounts has no bound and no lock. */
final class Mount extends MountServer {
  private static final int SMALL_RESULT = 128;

  /** Holds 5,000 volumes with the longest names. */
  private static final int EXPORT_RESULT = 1 << 20;

  private Mount(StorageFileSystem files) {
    super(files.exportTable(), files);
  }

  static Adapter.Planner planner(StorageFileSystem files) {
    return (procedure, arguments) ->
        new Adapter.Plan(
            Task.Mode.BLOCKING,
            procedure == mount_prot.MOUNTPROC3_EXPORT_3 ? EXPORT_RESULT : SMALL_RESULT,
            call -> new Mount(files).dispatchOncRpcCall(call));
  }

  /** nfs4j would offer Kerberos first, which this engine does not speak. */
  @Override
  public mountres3 MOUNTPROC3_MNT_3(org.dcache.oncrpc4j.rpc.RpcCall call, dirpath path) {
    mountres3 result = super.MOUNTPROC3_MNT_3(call, path);
    if (result.fhs_status == mountstat3.MNT3_OK) {
      result.mountinfo.auth_flavors = new int[] {Credential.AUTH_SYS};
    }
    return result;
  }
}
