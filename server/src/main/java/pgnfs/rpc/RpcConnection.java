package pgnfs.rpc;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.function.Consumer;
import pgnfs.access.identity.Origin;
import pgnfs.base.Bytes;

/** A client's connection, as programs see it. Safe for use by many threads. */
public interface RpcConnection {
  InetSocketAddress peer();

  Origin origin();

  /** Returns the address that the client called. */
  InetAddress local();

  /**
   * Sends a message that is no reply, such as a call on a back channel.
   *
   * @param message a whole RPC message, without its record mark
   * @return false if the connection is closed, or has too much to send already
   */
  boolean send(Bytes message);

  /**
   * Sets who gets the replies that the client sends. It runs on an I/O thread: it must not wait.
   */
  void onReply(Consumer<Bytes> receiver);

  boolean isOpen();

  void close();
}
