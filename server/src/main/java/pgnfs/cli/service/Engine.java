package pgnfs.cli.service;

import com.google.common.base.Ticker;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.export.Gatekeeper;
import pgnfs.handle.Handles;
import pgnfs.observe.StateCounts;
import pgnfs.rpc.RpcProgram;
import pgnfs.state.Grace;
import pgnfs.volume.ActiveStorage;

/** Who speaks the protocols. Every engine runs on the same RPC chain and the same storage. */
public interface Engine {
  Engine NATIVE = new NativeEngine();

  /**
   * What every engine shares.
   *
   * @param grace the service ends it on time
   * @param identity tells this server from all others, and is the same after a restart or failover
   */
  record Parts(
      ActiveStorage storage,
      ServiceSettings settings,
      Handles handles,
      Gatekeeper gatekeeper,
      Grace grace,
      Ticker leaseClock,
      Bytes identity) {}

  /**
   * A started engine.
   *
   * @param monitor the status monitor among the programs, or null if NFSv3 has no locks
   * @param sweep ends what has had its time
   * @param stop runs once the port has closed
   */
  record Running(
      List<RpcProgram> programs,
      @Nullable RpcProgram monitor,
      Supplier<StateCounts> counts,
      Runnable sweep,
      Runnable stop) {}

  Running start(Parts parts);

  /** Returns the engine on dCache's nfs4j, which only a build with the profile nfs4j has. */
  static Optional<Engine> nfs4j() {
    try {
      Class<? extends Engine> type =
          Class.forName("pgnfs.nfs4j.Nfs4jEngine").asSubclass(Engine.class);
      return Optional.of(type.getConstructor().newInstance());
    } catch (ClassNotFoundException e) {
      return Optional.empty();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("The nfs4j engine cannot be made.", e);
    }
  }
}
