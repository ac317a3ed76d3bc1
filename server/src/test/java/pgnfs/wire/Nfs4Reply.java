package pgnfs.wire;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import pgnfs.base.Bytes;
import pgnfs.xdr.XdrReader;

/**
 * A COMPOUND's reply.
 *
 * @param results those of each operation that succeeded, still encoded
 * @param failure the results of the operation that failed, if any did
 */
public record Nfs4Reply(Nfs4Status status, List<Op<?>> sent, List<Bytes> results, Bytes failure) {
  private static final int ILLEGAL = 10_044;

  /** An operation that was to succeed did not. The message is its status. */
  public static final class Refused extends RuntimeException {
    Refused(Nfs4Status status) {
      super(status.name());
    }
  }

  /** Decodes a reply, and checks that it fits the request. */
  static Nfs4Reply read(XdrReader in, String tag, List<Op<?>> sent) {
    Nfs4Status status = Nfs4Status.read(in);
    assertThat(in.readOpaque()).hasToString(tag);
    int count = in.readInt();
    List<Bytes> results = new ArrayList<>();
    for (Op<?> op : sent.subList(0, count)) {
      int code = in.readInt();
      Nfs4Status own = Nfs4Status.read(in);
      assertThat(code).isEqualTo(own == Nfs4Status.OP_ILLEGAL ? ILLEGAL : op.code());
      if (own != Nfs4Status.OK) {
        assertThat(own).isEqualTo(status);
        assertThat(results).as("results before the failure").hasSize(count - 1);
        return new Nfs4Reply(status, sent, results, in.rest());
      }
      Bytes rest = in.rest();
      assertThat(op.results().apply(in)).isNotNull();
      results.add(rest.slice(0, rest.length() - in.remaining()));
    }
    assertThat(count).isEqualTo(status == Nfs4Status.OK ? sent.size() : 0);
    assertThat(in.remaining()).as("bytes after the last result").isZero();
    return new Nfs4Reply(status, sent, results, Bytes.EMPTY);
  }

  /** Returns an operation's results, if the whole COMPOUND succeeded. */
  public <T> T get(Op<T> op) {
    if (status != Nfs4Status.OK) {
      throw new Refused(status);
    }
    return op.results().apply(new XdrReader(results.get(sent.lastIndexOf(op))));
  }
}
