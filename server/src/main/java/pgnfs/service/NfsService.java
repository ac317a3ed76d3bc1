package pgnfs.service;

import com.google.common.base.Ticker;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.function.Supplier;
import pgnfs.export.Exports;
import pgnfs.export.Gatekeeper;
import pgnfs.fs.Bytes;
import pgnfs.fs.Volumes;
import pgnfs.handle.Handles;
import pgnfs.mount.MountProgram;
import pgnfs.nfs3.Nfs3Program;
import pgnfs.rpc.RpcLimits;
import pgnfs.rpc.RpcProgram;
import pgnfs.rpc.RpcServer;

/** Every protocol that pgnfs speaks, on one TCP port. */
public final class NfsService implements AutoCloseable {
  private final RpcServer server;

  private NfsService(RpcServer server) {
    this.server = server;
  }

  /**
   * Starts to serve.
   *
   * @param exports asked on every call, so it must be quick
   * @throws java.net.BindException if the port is taken
   */
  public static NfsService start(
      InetSocketAddress address, Volumes volumes, Bytes handleKey, Supplier<Exports> exports)
      throws IOException {
    var handles = new Handles(handleKey);
    var gatekeeper = new Gatekeeper(exports);
    List<RpcProgram> programs =
        List.of(
            new Nfs3Program(volumes, handles, gatekeeper),
            new MountProgram(volumes, handles, gatekeeper));
    return new NfsService(
        RpcServer.start(address, programs, RpcLimits.ofThisProcess(), Ticker.systemTicker()));
  }

  /** Returns the address that was asked for, with the port that was bound. */
  public InetSocketAddress address() {
    return server.address();
  }

  /** Closes every connection, so that nothing more is acknowledged. */
  @Override
  public void close() {
    server.close();
  }
}
