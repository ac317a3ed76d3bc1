package pgnfs.nfs4;

import com.google.common.primitives.UnsignedInts;
import java.util.ArrayList;
import java.util.List;
import pgnfs.base.Bytes;
import pgnfs.nfs4.state.Channel;
import pgnfs.nfs4.state.Status;
import pgnfs.rpc.RpcLimits;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrException;
import pgnfs.xdr.XdrReader;

/**
 * A decoded COMPOUND. Decoding ends at the first operation that is bound to fail, since the ones
 * before it must still run. The nfs4j engine uses this too, since its own decoders trust a client's
 * lengths.
 *
 * @param count how many operations the client says that it sent
 * @param length the bytes of all its arguments
 */
public record Request(Bytes tag, int minorVersion, int count, int length, List<Step> steps) {
  private static final int MAX_TAG_BYTES = 1024;

  /** Results above this size are not worth their room in the duplicate request cache. */
  private static final int MAX_CACHED_RESULT = 16 << 10;

  /**
   * One operation.
   *
   * @param encoded its number and its arguments, as they were sent; empty if it is bound to fail
   * @param status OK, unless it is bound to fail
   */
  public record Step(Operation operation, Action action, Bytes encoded, Refusal.Code status) {
    public int code() {
      return operation.code();
    }
  }

  public static Request decode(XdrReader in) {
    int length = in.remaining();
    Bytes tag = in.readOpaque(MAX_TAG_BYTES);
    int minorVersion = in.readInt();
    int count = UnsignedInts.min(in.readInt(), Integer.MAX_VALUE);
    List<Step> steps = new ArrayList<>();
    boolean goesOn = isKnown(minorVersion);
    while (goesOn && steps.size() < count) {
      Step step = decodeStep(in, minorVersion, steps.size());
      steps.add(step);
      goesOn = step.status() == Status.OK;
    }
    return new Request(tag, minorVersion, count, length, steps);
  }

  static boolean isKnown(int minorVersion) {
    return minorVersion >= 0 && minorVersion < Operations.MINOR_VERSIONS;
  }

  private static Step decodeStep(XdrReader in, int minorVersion, int index) {
    Bytes rest = in.rest();
    Operation operation = Operations.find(in.readInt(), minorVersion);
    try {
      // In a session, SEQUENCE has refused the whole request before this is reached.
      Refusal.check(index < Channel.MAX_OPERATIONS, Status.RESOURCE);
      Action action = operation.decoder().decode(in, minorVersion);
      return new Step(operation, action, rest.slice(0, rest.length() - in.remaining()), Status.OK);
    } catch (XdrException | Refusal e) {
      Refusal.Code failure = e instanceof Refusal refusal ? refusal.status() : Status.BADXDR;
      return new Step(operation, Action.refusing(failure), Bytes.EMPTY, failure);
    }
  }

  int maxResultBytes() {
    long bytes = (long) Action.SMALL_RESULT + tag.length();
    for (Step step : steps) {
      bytes += step.action().maxResultBytes();
    }
    return (int) Math.min(bytes, RpcLimits.MAX_RECORD_BYTES);
  }

  public boolean needsDuplicateCache() {
    return minorVersion == 0
        && steps.stream().anyMatch(step -> step.operation().has(Operation.Trait.ONCE))
        && maxResultBytes() <= MAX_CACHED_RESULT;
  }
}
