package pgnfs.nfs4;

import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import pgnfs.access.identity.Credential;
import pgnfs.access.identity.Flavor;
import pgnfs.base.Bytes;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** The operations that tell which flavors a file is served with (RFC 8881 2.6). */
final class SecurityOperations {
  /** The object identifier 1.2.840.113554.1.2.2. Linux knows it only without its DER tag. */
  private static final Bytes KERBEROS_5 = Bytes.wrap(HexFormat.of().parseHex("2a864886f712010202"));

  private static final int MAX_RESULT_BYTES = 128;

  private SecurityOperations() {}

  static Action ofName(XdrReader in) {
    Bytes name = in.readOpaque();
    return Action.returning(
        MAX_RESULT_BYTES,
        (context, out) -> {
          Node directory = context.current().requireDirectory();
          // A call with a wrong flavor learns no name.
          boolean looksUp = directory.hasRightFlavor();
          write(context, looksUp ? HandleOperations.child(context, name) : directory, out);
        });
  }

  static Action ofHandle(XdrReader in) {
    boolean ofParent = in.readBoolean();
    return Action.returning(
        MAX_RESULT_BYTES,
        (context, out) ->
            write(context, ofParent ? HandleOperations.parent(context) : context.current(), out));
  }

  /** From version 4.1 on, the answer uses up the current file (RFC 8881 2.6.3.1.1.8). */
  private static void write(Context context, Node node, XdrWriter out) {
    List<Flavor> flavors = node.isPseudoRoot() ? flavorsOfRoot(context) : node.verdict().flavors();
    out.writeInt(flavors.size());
    for (Flavor flavor : flavors) {
      if (flavor.isKerberos()) {
        // The mechanism, the default quality of protection, and the service.
        out.writeInt(Credential.RPCSEC_GSS).writeOpaque(KERBEROS_5);
        out.writeInt(0).writeInt(flavor.service());
      } else {
        out.writeInt(flavor.number());
      }
    }
    if (context.minorVersion() > 0) {
      context.setCurrent(null);
    }
  }

  /**
   * The root takes every flavor. These are the ones that lead on to a volume, after the plain ones.
   */
  private static List<Flavor> flavorsOfRoot(Context context) {
    Stream<Flavor> onward = context.resolver().gatekeeper().flavorsFor(context.call.client());
    return Stream.concat(Stream.of(Flavor.SYS, Flavor.NONE), onward).distinct().toList();
  }
}
