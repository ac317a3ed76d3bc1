package pgnfs.xdr;

/** Input that is not what its protocol defines. Clients cause these at will: no stack trace. */
public final class XdrException extends RuntimeException {
  public XdrException(String message) {
    super(message, null, false, false);
  }
}
