package pgnfs.nfs4j;

import java.net.InetSocketAddress;
import java.nio.channels.CompletionHandler;
import org.dcache.oncrpc4j.rpc.ReplyQueue;
import org.dcache.oncrpc4j.rpc.RpcTransport;
import org.dcache.oncrpc4j.xdr.Xdr;
import pgnfs.access.identity.Origin;
import pgnfs.rpc.RpcConnection;

/**
 * Tells nfs4j where a call came from. Replies go through {@link Adapter}, and nothing else goes.
 */
record ChainTransport(RpcConnection connection) implements RpcTransport {
  @Override
  public InetSocketAddress getLocalSocketAddress() {
    return new InetSocketAddress(connection.local(), 0); // The chain has only one port.
  }

  @Override
  public InetSocketAddress getRemoteSocketAddress() {
    return connection.peer();
  }

  @Override
  public boolean isOpen() {
    return connection.isOpen();
  }

  @Override
  public boolean isTLS() {
    return connection.origin().channel() != Origin.Channel.NONE;
  }

  @Override
  public void startTLS() {
    throw new IllegalStateException("The chain starts TLS itself.");
  }

  @Override
  public <A> void send(Xdr message, A attachment, CompletionHandler<Integer, ? super A> handler) {
    throw noBackChannel();
  }

  @Override
  public ReplyQueue getReplyQueue() {
    throw noBackChannel();
  }

  @Override
  public RpcTransport getPeerTransport() {
    throw noBackChannel();
  }

  private static UnsupportedOperationException noBackChannel() {
    return new UnsupportedOperationException("No session of this engine has a back channel.");
  }
}
