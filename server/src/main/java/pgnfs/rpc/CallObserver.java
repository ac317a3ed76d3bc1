package pgnfs.rpc;

import java.net.InetAddress;
import org.jspecify.annotations.Nullable;
import pgnfs.handle.FileHandle;
import pgnfs.net.Traffic;
import pgnfs.xdr.XdrWriter;

/**
 * Hears of every call. It runs on I/O threads and workers alike, so it must be quick and must not
 * wait. Each {@code start} is an earlier value of {@link #now}.
 */
public interface CallObserver extends Traffic.Observer {
  CallObserver NONE = new CallObserver() {};

  /** Reads a monotonic clock, in nanoseconds. */
  default long now() {
    return 0;
  }

  /** A procedure has written its results, which begin at position {@code results} of the reply. */
  default void answered(RpcCall call, XdrWriter reply, int results, long start) {}

  /** A call has failed in the RPC layer. It is null if its header could not be read. */
  default void rejected(@Nullable RpcCall call, RpcError error) {}

  /** An operation within a COMPOUND has ended. Returns the time, at which the next one starts. */
  default long performed(InetAddress client, int operation, int status, long start) {
    return start;
  }

  /** The operation that a COMPOUND has reached has ended. It began with that current file. */
  default void attempted(RpcCall call, @Nullable FileHandle file, int status, long start) {}
}
