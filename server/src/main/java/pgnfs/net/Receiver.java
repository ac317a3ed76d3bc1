package pgnfs.net;

import java.net.ProtocolException;
import pgnfs.base.Bytes;

/** Takes the records of one connection. Only that connection's I/O thread calls it. */
public interface Receiver {
  /**
   * Takes a record, with its claim on {@link Connection#calls}, which it must release in the end.
   *
   * @throws ProtocolException to close the connection
   */
  void receive(Bytes record, int claim) throws ProtocolException;

  /**
   * Goes on with what it has received, and tells whether it can take another record. After false,
   * the socket is not read until one of the connection's shares has room, or {@link
   * Connection#askWhetherTrusted} has answered.
   */
  boolean proceed();

  /** Releases what has not been started, because the connection has closed. */
  void discard();
}
