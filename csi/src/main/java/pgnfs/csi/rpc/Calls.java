package pgnfs.csi.rpc;

import com.google.common.base.CharMatcher;
import com.google.common.base.Utf8;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.StreamObserver;
import java.util.function.Supplier;
import pgnfs.base.UserError;
import pgnfs.observe.log.Logs;

/** Answers calls, and gives each failure its code. No request is logged, as it may hold a key. */
public final class Calls {
  /** The entry of a volume's context that holds its key. */
  public static final String KEY = "key";

  /** The specification's limit for a string. */
  private static final int MAX_ID_BYTES = 128;

  /** The specification bans these from names. */
  private static final CharMatcher CONTROLS =
      CharMatcher.javaIsoControl().and(CharMatcher.noneOf("\t\n\r"));

  private Calls() {}

  public static <T> void answer(StreamObserver<T> reply, Supplier<T> work) {
    T result;
    try {
      result = work.get();
    } catch (StatusRuntimeException e) {
      reply.onError(e);
      return;
    } catch (UserError e) {
      reply.onError(refusal(statusOf(e), String.valueOf(e.getMessage())));
      return;
    } catch (RuntimeException e) {
      Logs.crash(e);
      reply.onError(
          refusal(Status.INTERNAL, "Something failed unexpectedly: see the plugin's log."));
      return;
    }
    reply.onNext(result);
    reply.onCompleted();
  }

  /** Kubernetes shows the sentence as an event of the claim or the pod. */
  public static StatusRuntimeException refusal(Status status, String sentence) {
    return status.withDescription(sentence).asRuntimeException();
  }

  public static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw refusal(Status.INVALID_ARGUMENT, otherwise);
    }
  }

  /** Returns a name or an id, if it is one that the specification allows. */
  public static String id(String value, String field) {
    require(!value.isEmpty(), "The request has no " + field + ".");
    require(
        Utf8.encodedLength(value) <= MAX_ID_BYTES && CONTROLS.matchesNoneOf(value),
        "The " + field + " has a control character, or more than 128 bytes.");
    return value;
  }

  /** The provisioner takes ABORTED and UNAVAILABLE to mean that a volume may yet have been made. */
  private static Status statusOf(UserError error) {
    return switch (error.code()) {
      case INVALID -> Status.INVALID_ARGUMENT;
      case NOT_FOUND -> Status.NOT_FOUND;
      case ALREADY_EXISTS -> Status.ALREADY_EXISTS;
      case EXHAUSTED -> Status.RESOURCE_EXHAUSTED;
      case BUSY -> Status.ABORTED;
      case FAILED -> Status.INTERNAL;
      default -> Status.UNAVAILABLE; // The database is away, or does not let this process work.
    };
  }
}
