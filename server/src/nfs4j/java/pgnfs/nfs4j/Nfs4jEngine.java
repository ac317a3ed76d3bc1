package pgnfs.nfs4j;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.dcache.nfs.v3.xdr.mount_prot;
import org.dcache.nfs.v3.xdr.nfs3_prot;
import org.dcache.nfs.v4.NFSServerV41;
import org.dcache.nfs.v4.NFSv4StateHandler;
import org.dcache.nfs.v4.xdr.nfs4_prot;
import pgnfs.access.Resolver;
import pgnfs.cli.service.Engine;
import pgnfs.cli.service.ServiceSettings;
import pgnfs.nfs4.state.DelegationCounts;
import pgnfs.nfs4.state.StateLimits;
import pgnfs.observe.StateCounts;
import pgnfs.rpc.RpcProgram;

/** nfs4j's MOUNT, NFSv3 and NFSv4. {@link Engine#named} finds it by this name. */
public final class Nfs4jEngine implements Engine {
  @Override
  public Running start(Parts parts) {
    ServiceSettings settings = parts.settings();
    Resolver resolver = parts.resolver();
    var files =
        new StorageFileSystem(resolver.volumes(), resolver.handles(), resolver.gatekeeper());
    StateLimits limits = StateLimits.forHeap(settings.heapBytes());
    var locks = new Locks(resolver.handles(), limits.states());
    var operations =
        new Operations(files.namespace(), locks, limits, parts.identity(), settings.meters());
    // It is a part of each client id, which must not repeat after a quick restart.
    int instance = parts.storage().clients().incarnation() & Short.MAX_VALUE;
    var state =
        new NFSv4StateHandler(
            settings.lease(), instance, new StoredClients(parts.grace(), settings.lease()));
    NFSServerV41 version4 =
        new NFSServerV41.Builder()
            .withVfs(files)
            .withExportTable(files.exportTable())
            .withOperationExecutor(operations)
            .withStateHandler(state)
            .withLockManager(locks)
            .build();
    return new Running(
        List.of(
            new Adapter(new RpcProgram.Id(nfs3_prot.NFS_PROGRAM, 3), new Version3(files)),
            new Adapter(new RpcProgram.Id(nfs4_prot.NFS4_PROGRAM, 4), new Version4(version4)),
            new Adapter(new RpcProgram.Id(mount_prot.MOUNT_PROGRAM, 3), Mount.planner(files))),
        /* monitor= */ null,
        () ->
            new StateCounts(
                state.getClients().size(),
                operations.openCount(),
                locks.count(),
                0,
                DelegationCounts.NONE),
        /* held= */ null,
        () -> operations.expireClients(state),
        () -> {
          operations.keepHolds();
          try {
            state.shutdown();
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }
}
