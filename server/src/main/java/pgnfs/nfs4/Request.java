package pgnfs.nfs4;

import com.google.common.primitives.UnsignedInts;
import java.util.ArrayList;
import java.util.List;
import pgnfs.base.Bytes;
import pgnfs.nfs4.state.Channel;
import pgnfs.nfs4.state.Refusal;
import pgnfs.nfs4.state.Status;
import pgnfs.rpc.RpcLimits;
import pgnfs.xdr.XdrException;
import pgnfs.xdr.XdrReader;

/**
 * A decoded COMPOUND. Decoding ends at the first operation that is bound to fail, since the ones
 * before it must still run.
 *
 * @param count how many operations the client says that it sent
 * @param length the bytes of all its arguments
 */
record Request(Bytes tag, int minorVersion, int count, int length, List<Step> steps) {
  private static final int MAX_TAG_BYTES = 1024;

  /** Results above this size are not worth their room in the duplicate request cache. */
  private static final int MAX_CACHED_RESULT = 16 << 10;

  /**
   * One operation, and its arguments as they were sent.
   *
   * @param status OK, unless it is bound to fail
   */
  record Step(Operation operation, Action action, Bytes arguments, Status status) {}

  static Request decode(XdrReader in) {
    int length = in.remaining();
    Bytes tag = in.readOpaque(MAX_TAG_BYTES);
    int minorVersion = in.readInt();
    int count = UnsignedInts.min(in.readInt(), Integer.MAX_VALUE);
    List<Step> steps = new ArrayList<>();
    boolean goesOn = isKnown(minorVersion);
    while (goesOn && steps.size() < count) {
      goesOn = decodeStep(in, minorVersion, steps);
    }
    return new Request(tag, minorVersion, count, length, steps);
  }

  static boolean isKnown(int minorVersion) {
    return minorVersion >= 0 && minorVersion < Operations.MINOR_VERSIONS;
  }

  private static boolean decodeStep(XdrReader in, int minorVersion, List<Step> steps) {
    Operation operation = Operations.find(in.readInt(), minorVersion);
    Status failure;
    if (steps.size() == Channel.MAX_OPERATIONS) {
      failure = Status.RESOURCE; // A session has refused the whole request by then.
    } else if (operation.decoder() == null) {
      failure = operation.equals(Operations.ILLEGAL) ? Status.OP_ILLEGAL : Status.NOTSUPP;
    } else {
      try {
        Bytes rest = in.rest();
        Action action = operation.decoder().decode(in, minorVersion);
        steps.add(
            new Step(operation, action, rest.slice(0, rest.length() - in.remaining()), Status.OK));
        return true;
      } catch (XdrException e) {
        failure = Status.BADXDR;
      } catch (Refusal e) {
        failure = e.status();
      }
    }
    steps.add(new Step(operation, Action.refusing(failure), Bytes.EMPTY, failure));
    return false;
  }

  int maxResultBytes() {
    long bytes = (long) Action.SMALL_RESULT + tag.length();
    for (Step step : steps) {
      bytes += step.action().maxResultBytes();
    }
    return (int) Math.min(bytes, RpcLimits.MAX_RECORD_BYTES);
  }

  boolean needsDuplicateCache() {
    return minorVersion == 0
        && steps.stream().anyMatch(step -> step.operation().has(Operation.Trait.ONCE))
        && maxResultBytes() <= MAX_CACHED_RESULT;
  }
}
