package pgnfs.rpc;

import java.net.InetAddress;
import pgnfs.access.identity.Credential;
import pgnfs.access.identity.Origin;
import pgnfs.access.identity.Sender;

/** What a call's header says, and where the call came from. */
public record RpcCall(
    RpcConnection connection,
    int xid,
    int program,
    int version,
    int procedure,
    Credential credential)
    implements Sender {

  @Override
  public Origin origin() {
    return connection.origin();
  }

  public InetAddress client() {
    return connection.peer().getAddress();
  }
}
