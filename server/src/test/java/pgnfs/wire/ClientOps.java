package pgnfs.wire;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Ints;
import java.util.List;
import pgnfs.base.Bytes;
import pgnfs.xdr.XdrReader;

/** The NFSv4 operations on client ids and sessions. */
public final class ClientOps {
  public static final int CALLBACK_PROGRAM = 0x4000_0000;
  public static final int UPDATE = 0x4000_0000;
  public static final Op<Bytes> RECLAIM_COMPLETE = Op.of(58, 0, false);
  public static final Op<Bytes> RECLAIM_COMPLETE_ONE_FS = Op.of(58, 0, true);

  /** What SETCLIENTID returns. */
  public record Offered(long clientId, long verifier) {}

  /** What EXCHANGE_ID returns. */
  public record Exchanged(long clientId, int sequence, boolean confirmed, Bytes server) {}

  /** A channel's attributes. */
  public record Limits(int request, int response, int cached, int operations, int slots) {
    public static final Limits AMPLE = new Limits(1 << 20, 1 << 20, 4096, 32, 8);

    private Bytes encode() {
      return Op.xdr(0, request, response, cached, operations, slots, 0);
    }

    private static Limits read(XdrReader in) {
      in.readInt();
      var limits = new Limits(in.readInt(), in.readInt(), in.readInt(), in.readInt(), in.readInt());
      in.readList(1, XdrReader::readInt);
      return limits;
    }
  }

  /** What CREATE_SESSION returns. */
  public record NewSession(Bytes id, int sequence, int flags, Limits fore, Limits back) {}

  private ClientOps() {}

  public static Op<Bytes> renew(long clientId) {
    return Op.of(30, 0, clientId);
  }

  public static Op<Offered> setClientId(String name, long verifier) {
    return Op.of(
        35,
        in -> new Offered(in.readLong(), in.readLong()),
        verifier,
        name,
        CALLBACK_PROGRAM,
        "tcp",
        "",
        0);
  }

  public static Op<Bytes> confirmClientId(Offered offer) {
    return Op.of(36, 0, offer.clientId(), offer.verifier());
  }

  /** Asks for both channels, and returns those that were bound. */
  public static Op<Integer> bindConnection(Bytes session) {
    return Op.of(
        41, FileOps.after(16, in -> Ints.checkedCast(in.readLong() >>> 32)), session, 3, false);
  }

  public static Op<Exchanged> exchangeId(String name, long verifier, int flags) {
    return Op.of(42, ClientOps::readExchanged, verifier, name, flags, 0, 0);
  }

  /** Asks for a back channel on the same connection, with AUTH_NONE. */
  public static Op<NewSession> createSession(long clientId, int sequence, Limits fore) {
    return Op.of(
        43,
        in ->
            new NewSession(
                in.readFixed(16), in.readInt(), in.readInt(), Limits.read(in), Limits.read(in)),
        clientId,
        sequence,
        2,
        fore.encode(),
        new Limits(4096, 4096, 0, 2, 1).encode(),
        CALLBACK_PROGRAM,
        1,
        0);
  }

  public static Op<Bytes> destroySession(Bytes session) {
    return Op.of(44, 0, session);
  }

  /** Returns the status flags. */
  public static Op<Integer> sequence(Bytes session, int slot, int sequence, boolean cacheThis) {
    return Op.of(
        53,
        in -> {
          assertThat(in.readFixed(24)).isEqualTo(Op.xdr(session, sequence, slot));
          in.readLong(); // The highest slot, and its target.
          return in.readInt();
        },
        session,
        sequence,
        slot,
        slot,
        cacheThis);
  }

  public static Op<Bytes> destroyClientId(long clientId) {
    return Op.of(57, 0, clientId);
  }

  private static Exchanged readExchanged(XdrReader in) {
    long clientId = in.readLong();
    int sequence = in.readInt();
    boolean confirmed = in.readInt() < 0;
    assertThat(in.readInt()).as("the state protection").isZero();
    Bytes server = Op.xdr(in.readLong(), in.readOpaque(), in.readOpaque());
    // The implementation's domain, name and date, which only nfs4j gives.
    in.readList(1, id -> List.of(id.readOpaque(), id.readOpaque(), id.readFixed(12)));
    return new Exchanged(clientId, sequence, confirmed, server);
  }
}
