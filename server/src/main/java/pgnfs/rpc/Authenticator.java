package pgnfs.rpc;

import java.net.InetAddress;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;
import pgnfs.access.identity.Credential;
import pgnfs.xdr.XdrReader;

/** Checks the calls of a flavor that proves who they are from. It runs on I/O threads. */
public interface Authenticator extends AutoCloseable {
  /**
   * A call whose credential has been checked.
   *
   * @param arguments freed of any protection
   * @param task what answers it in the RPC layer, or null if its program does
   */
  record Authenticated(
      Credential credential,
      XdrReader arguments,
      ReplyProtection protection,
      @Nullable Task task) {}

  /**
   * Returns null for a call that was replayed, which gets no reply.
   *
   * @throws RpcError if the call is refused
   * @throws ProtocolException if it may have been replayed: if not, its client must send it anew
   */
  @Nullable Authenticated check(CallHeader header, XdrReader body, InetAddress client)
      throws ProtocolException;

  @Override
  void close();
}
