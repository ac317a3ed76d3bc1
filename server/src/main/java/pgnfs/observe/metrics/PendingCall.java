package pgnfs.observe.metrics;

import java.net.InetAddress;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Wait;
import pgnfs.handle.FileHandle;
import pgnfs.rpc.RpcCall;

/**
 * A call that a client is waiting for: one that has no answer yet, or one that it was told to send
 * again.
 *
 * @param since when it first arrived
 * @param nanos how long its client is known to have waited. One that was told to try again may have
 *     given up since
 * @param thread the worker that runs it, if one does
 * @param obstacle why it was told to try again, or null if it has no answer yet
 */
public record PendingCall(
    RpcCall call, long since, long nanos, @Nullable Thread thread, @Nullable Wait obstacle) {
  /** What stays the same when a client sends a call again. */
  public record Subject(
      InetAddress client,
      int program,
      int version,
      int operation,
      @Nullable FileHandle file,
      int nameHash) {
    Subject(RpcCall call, @Nullable FileHandle file) {
      this(call.client(), call.program(), call.version(), call.operation(), file, call.nameHash());
    }

    Subject withoutName() {
      return new Subject(client, program, version, operation, file, 0);
    }
  }

  public Subject subject() {
    return new Subject(call, call.file());
  }
}
