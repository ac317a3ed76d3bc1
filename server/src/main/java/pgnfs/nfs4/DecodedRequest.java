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
 * A COMPOUND that is ready to run. Decoding ends at the first operation that is bound to fail,
 * since the ones before it must still run. The nfs4j engine uses this too, since its own decoders
 * trust a client's lengths.
 *
 * @param actions one for each of the request's steps
 */
public record DecodedRequest(Request request, List<Action> actions) {
  private static final int MAX_TAG_BYTES = 1024;

  /** Results above this size are not worth their room in the duplicate request cache. */
  private static final int MAX_CACHED_RESULT = 16 << 10;

  public static DecodedRequest decode(XdrReader in) {
    int length = in.remaining();
    Bytes tag = in.readOpaque(MAX_TAG_BYTES);
    int minorVersion = in.readInt();
    int count = UnsignedInts.min(in.readInt(), Integer.MAX_VALUE);
    List<Request.Step> steps = new ArrayList<>();
    List<Action> actions = new ArrayList<>();
    boolean goesOn = Operations.isKnown(minorVersion);
    while (goesOn && steps.size() < count) {
      Bytes rest = in.rest();
      Operations.Row row = Operations.find(in.readInt(), minorVersion);
      try {
        // In a session, SEQUENCE has refused the whole request before this is reached.
        Refusal.check(steps.size() < Channel.MAX_OPERATIONS, Status.RESOURCE);
        actions.add(row.decoder().decode(in, minorVersion));
        Bytes encoded = rest.slice(0, rest.length() - in.remaining());
        steps.add(new Request.Step(row.operation(), encoded, Status.OK));
      } catch (XdrException | Refusal e) {
        Refusal.Code failure = Status.refusalOf(e).status();
        actions.add(Action.refusing(failure));
        steps.add(new Request.Step(row.operation(), Bytes.EMPTY, failure));
        goesOn = false;
      }
    }
    return new DecodedRequest(new Request(tag, minorVersion, count, length, steps), actions);
  }

  int maxResultBytes() {
    long bytes = (long) Action.SMALL_RESULT + request.tag().length();
    for (Action action : actions) {
      bytes += action.maxResultBytes();
    }
    return (int) Math.min(bytes, RpcLimits.MAX_RECORD_BYTES);
  }

  public boolean needsDuplicateCache() {
    return request.minorVersion() == 0
        && request.steps().stream().anyMatch(step -> step.operation().has(Operation.Trait.ONCE))
        && maxResultBytes() <= MAX_CACHED_RESULT;
  }
}
