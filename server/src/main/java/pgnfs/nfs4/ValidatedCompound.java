package pgnfs.nfs4;

import com.google.common.collect.Lists;
import java.util.List;
import pgnfs.base.Bytes;
import pgnfs.fs.OwnerNames;
import pgnfs.nfs4.state.Status;
import pgnfs.state.Refusal;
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
   * @param encoded with OK, its number and its arguments
   */
  public record Part(int code, Refusal.Code status, Bytes encoded) {}

  public static ValidatedCompound decode(XdrReader in) {
    Request request = Request.decode(in);
    List<Part> parts =
        Lists.transform(
            request.steps(),
            step -> new Part(step.operation().code(), step.status(), step.encoded()));
    return new ValidatedCompound(
        request.tag(), request.minorVersion(), parts, request.needsDuplicateCache());
  }

  /**
   * Returns OK if a fattr4 is well-formed and can be set, or else what setting it fails with. Such
   * an engine cannot set an ACL.
   */
  public Refusal.Code checkSettable(Bytes attributes) {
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
