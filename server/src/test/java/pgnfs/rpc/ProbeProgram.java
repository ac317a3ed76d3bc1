package pgnfs.rpc;

import com.google.common.util.concurrent.Uninterruptibles;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.fs.Unavailable;
import pgnfs.fs.WouldBlock;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** A program whose procedures each take one path through the RPC layer. */
final class ProbeProgram implements RpcProgram {
  static final int NUMBER = 400_000;

  /** Returns its opaque argument. */
  static final int ECHO = 1;

  /** Counts a run, and returns 1 MiB. */
  static final int LARGE = 2;

  /** Must run once. Counts a run, waits for the gate, and returns the count. */
  static final int GATED = 3;

  /** Writes 1 on the I/O thread and 2 on a worker. */
  static final int RESUMED = 4;

  /** Writes some results, and throws {@link #failure}. */
  static final int FAILING = 5;

  /** Returns the caller's uid and number of groups, or nothing for an anonymous one. */
  static final int WHOAMI = 6;

  /** Like {@link #LARGE}, on a worker. */
  static final int LARGE_ON_WORKER = 7;

  /** Like {@link #GATED}, but it holds up the I/O thread, as a long run of other calls would. */
  static final int GATED_ON_IO_THREAD = 8;

  private static final Bytes MEBIBYTE = Bytes.wrap(new byte[1 << 20]);

  final AtomicInteger runs = new AtomicInteger();
  final Semaphore entered = new Semaphore(0);
  final CountDownLatch gate = new CountDownLatch(1);
  volatile RuntimeException failure = new Unavailable("replaced");
  volatile @Nullable RpcConnection lastConnection;

  private final int version;

  ProbeProgram(int version) {
    this.version = version;
  }

  @Override
  public Id id() {
    return new Id(NUMBER, version);
  }

  @Override
  public Task decode(RpcCall call, XdrReader in) {
    lastConnection = call.connection();
    return switch (call.procedure()) {
      case 0 -> Task.NOTHING;
      case ECHO -> {
        Bytes data = in.readOpaque();
        yield quick(data.length(), (out, mayBlock) -> out.writeOpaque(data));
      }
      case LARGE -> quick(MEBIBYTE.length(), this::large);
      case GATED -> new Task(Task.Mode.ONCE, 4, this::gated);
      case LARGE_ON_WORKER -> new Task(Task.Mode.BLOCKING, MEBIBYTE.length(), this::large);
      case GATED_ON_IO_THREAD -> quick(4, this::gated);
      case RESUMED -> quick(8, ProbeProgram::resumed);
      case FAILING -> new Task(Task.Mode.ONCE, 4, this::fail);
      case WHOAMI -> quick(8, (out, mayBlock) -> whoami(call, out));
      default -> throw RpcError.procedureUnavailable();
    };
  }

  private static Task quick(int maxResultBytes, Task.Body body) {
    return new Task(Task.Mode.QUICK, maxResultBytes, body);
  }

  private void large(XdrWriter out, boolean mayBlock) {
    runs.incrementAndGet();
    entered.release();
    out.writeFixed(MEBIBYTE);
  }

  private void gated(XdrWriter out, boolean mayBlock) {
    out.writeInt(runs.incrementAndGet());
    entered.release();
    Uninterruptibles.awaitUninterruptibly(gate);
  }

  private static void resumed(XdrWriter out, boolean mayBlock) {
    out.writeInt(mayBlock ? 2 : 1);
    if (!mayBlock) {
      throw new WouldBlock();
    }
  }

  private void fail(XdrWriter out, boolean mayBlock) {
    out.writeInt(runs.incrementAndGet());
    throw failure;
  }

  private static void whoami(RpcCall call, XdrWriter out) {
    Caller user = call.credential().user();
    if (user != null) {
      out.writeInt(user.uid()).writeInt(user.groups().size());
    }
  }
}
