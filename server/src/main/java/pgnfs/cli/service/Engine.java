package pgnfs.cli.service;

import com.google.common.base.Ticker;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import pgnfs.access.Resolver;
import pgnfs.base.Bytes;
import pgnfs.base.UserError;
import pgnfs.lock.Grace;
import pgnfs.observe.StateCounts;
import pgnfs.observe.inspect.HeldState;
import pgnfs.rpc.RpcProgram;
import pgnfs.volume.ActiveStorage;

/** Who speaks the protocols. Every engine runs on the same RPC chain and the same storage. */
public interface Engine {
  Engine NATIVE = new NativeEngine();

  /** The choices of {@code --engine}. */
  enum Name {
    NATIVE,
    NFS4J
  }

  /**
   * What every engine shares.
   *
   * @param grace the service ends it on time
   * @param identity tells this server from all others, and is the same after a restart or failover
   */
  record Parts(
      ActiveStorage storage,
      ServiceSettings settings,
      Resolver resolver,
      Grace grace,
      Ticker leaseClock,
      Bytes identity) {}

  /**
   * A started engine.
   *
   * @param monitor the status monitor among the programs, or null if NFSv3 has no locks
   * @param held null if the engine cannot list or evict what clients hold
   * @param sweep ends what has had its time
   * @param stop runs once the port has closed
   */
  record Running(
      List<RpcProgram> programs,
      @Nullable RpcProgram monitor,
      Supplier<StateCounts> counts,
      @Nullable HeldState held,
      Runnable sweep,
      Runnable stop) {}

  Running start(Parts parts);

  /** Returns an engine. Only a build with the profile nfs4j has the one on dCache's nfs4j. */
  static Engine named(Name name) {
    try {
      return name == Name.NATIVE
          ? NATIVE
          : Class.forName("pgnfs.nfs4j.Nfs4jEngine")
              .asSubclass(Engine.class)
              .getConstructor()
              .newInstance();
    } catch (ClassNotFoundException e) {
      throw new UserError(
          "This jar has no nfs4j engine: build one with -Pnfs4j, as docs/nfs4j.md shows.");
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("The nfs4j engine cannot be made.", e);
    }
  }
}
