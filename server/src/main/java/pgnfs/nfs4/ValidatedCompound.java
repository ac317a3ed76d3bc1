package pgnfs.nfs4;

import java.util.ArrayList;
import java.util.List;
import pgnfs.base.Bytes;
import pgnfs.fs.OwnerNames;
import pgnfs.nfs4.state.Refusal;
import pgnfs.nfs4.state.Status;
import pgnfs.xdr.XdrException;
import pgnfs.xdr.XdrReader;

/**
 * A COMPOUND cut into its operations, for an engine whose own decoders trust a client's lengths.
 *
 * @param parts ends with the first operation that is bound to fail, if there is one
 */
public record ValidatedCompound(
    Bytes tag, int minorVersion, List<Part> parts, boolean needsDuplicateCache) {
  /**
   * One operation.
   *
   * @param status OK if it is well-formed and offered, or else what it fails with
   * @param encoded its number, and with OK its arguments
   */
  public record Part(int code, Status status, Bytes encoded) {}

  public static ValidatedCompound decode(XdrReader in) {
    var again = new XdrReader(in.rest());
    Request request = Request.decode(in);
    again.readOpaque(); // The tag.
    again.readLong(); // The minor version and the count.
    List<Part> parts = new ArrayList<>();
    for (Request.Step step : request.steps()) {
      Bytes encoded = again.readFixed(Integer.BYTES + step.arguments().length());
      parts.add(new Part(step.operation().code(), step.status(), encoded));
    }
    return new ValidatedCompound(
        request.tag(), request.minorVersion(), parts, request.needsDuplicateCache());
  }

  /**
   * Returns OK if a fattr4 is well-formed and can be set, or else what setting it fails with. Such
   * an engine cannot set an ACL.
   */
  public Status checkSettable(Bytes attributes) {
    try {
      SentAttributes sent = SentAttributes.read(new XdrReader(attributes));
      Refusal.check(!sent.mask().has(Attribute.ACL), Status.ATTRNOTSUPP);
      sent.toUpdate(minorVersion, OwnerNames.NONE);
      return Status.OK;
    } catch (Refusal | XdrException e) {
      return Compound.refusalOf(e).status();
    }
  }
}
