package pgnfs.nfs4;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.Delegation;
import pgnfs.fs.NewFile;
import pgnfs.lock.Share;
import pgnfs.nfs4.state.StateId;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/**
 * The arguments of OPEN (RFC 8881 18.16.1).
 *
 * @param wants what the client wishes of delegations
 * @param creation null unless the file is to be created
 * @param name empty unless the claim is by name
 * @param reclaimed the kind of delegation that the client had before a restart, if it says so
 * @param delegation the one that the open is claimed under, if it is
 */
record OpenArguments(
    int seqid,
    Share share,
    int wants,
    long clientId,
    Bytes owner,
    @Nullable Creation creation,
    Claim claim,
    Bytes name,
    Delegation.@Nullable Kind reclaimed,
    @Nullable StateId delegation) {
  /** From version 4.1 on, the higher bits of the access word are wishes about delegations. */
  private static final int WANT_BITS = 0x33ff00;

  private static final List<Claim> CLAIMS = List.of(Claim.values());
  private static final int CLAIMS_IN_40 = 4;

  /** How the file is named, in the order of open_claim_type4. */
  enum Claim {
    NAME,
    PREVIOUS,
    DELEGATION,
    PREVIOUS_DELEGATION,
    HANDLE,
    DELEGATION_BY_HANDLE,
    PREVIOUS_DELEGATION_BY_HANDLE
  }

  /** What to create, with which attributes. */
  record Creation(NewFile file, SentAttributes attributes) {}

  static OpenArguments read(XdrReader in, int minorVersion) {
    int seqid = in.readInt();
    int access = in.readInt();
    var share = new Share(accessOf(access, minorVersion), in.readInt());
    long clientId = in.readLong();
    Bytes owner = in.readOpaque(Wire.MAX_OPAQUE);
    Creation creation = in.readBoolean() ? readCreation(in, minorVersion) : null;
    Claim claim = CLAIMS.get(in.readAtMost((minorVersion == 0 ? CLAIMS_IN_40 : CLAIMS.size()) - 1));
    Delegation.Kind reclaimed = claim == Claim.PREVIOUS ? OpenDelegation.readKind(in) : null;
    boolean isDelegated = claim == Claim.DELEGATION || claim == Claim.DELEGATION_BY_HANDLE;
    StateId delegation = isDelegated ? StateId.read(in) : null;
    boolean byName =
        claim == Claim.NAME || claim == Claim.DELEGATION || claim == Claim.PREVIOUS_DELEGATION;
    Bytes name = byName ? in.readOpaque() : Bytes.EMPTY;
    return new OpenArguments(
        seqid,
        share,
        access & ~share.access(),
        clientId,
        owner,
        creation,
        claim,
        name,
        reclaimed,
        delegation);
  }

  /** Writes the attribute that tells which of OPEN's arguments are supported (RFC 9754 3). */
  @CanIgnoreReturnValue
  static XdrWriter writeSupported(XdrWriter out) {
    // Each is a bitmap of one word: the kinds of access, deny modes, wishes, claims and creations.
    IntStream.of(0b1110, 0b1111, 0b111000, 0b110111, 0b1111)
        .forEach(word -> out.writeInt(1).writeInt(word));
    return out;
  }

  boolean isByName() {
    return claim == Claim.NAME || claim == Claim.DELEGATION;
  }

  static int accessOf(int word, int minorVersion) {
    return minorVersion == 0 ? word : word & ~WANT_BITS;
  }

  private static Creation readCreation(XdrReader in, int minorVersion) {
    return switch (in.readAtMost(minorVersion == 0 ? 2 : 3)) {
      case 0 -> new Creation(NewFile.REGULAR_OR_EXISTING, SentAttributes.read(in));
      case 1 -> new Creation(NewFile.REGULAR, SentAttributes.read(in));
      case 2 -> new Creation(new NewFile.Exclusive(in.readLong()), SentAttributes.NONE);
      default -> new Creation(new NewFile.Exclusive(in.readLong()), SentAttributes.read(in));
    };
  }
}
