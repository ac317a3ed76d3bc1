package pgnfs.nfs4;

import java.util.List;
import pgnfs.base.Bytes;
import pgnfs.state.Refusal;

/**
 * What a COMPOUND asks for, as far as one of its operations may have to know of the others.
 *
 * @param count how many operations the client says that it sent
 * @param length the bytes of all its arguments
 */
public record Request(Bytes tag, int minorVersion, int count, int length, List<Step> steps) {
  /**
   * One operation.
   *
   * @param encoded its number and its arguments, as they were sent; empty if it is bound to fail
   * @param status OK, unless it is bound to fail
   */
  public record Step(Operation operation, Bytes encoded, Refusal.Code status) {
    public int code() {
      return operation.code();
    }
  }
}
