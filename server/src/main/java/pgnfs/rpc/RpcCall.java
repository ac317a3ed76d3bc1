package pgnfs.rpc;

import com.google.common.base.Strings;
import java.net.InetAddress;
import java.util.function.Consumer;
import pgnfs.access.identity.Credential;
import pgnfs.access.identity.Origin;
import pgnfs.access.identity.Sender;
import pgnfs.fs.RequestId;
import pgnfs.xdr.XdrWriter;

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

  /**
   * Names a request of this caller's for storage, across processes. The address is left out, since
   * a client may reach the next process by another way.
   */
  public RequestId requestId(Consumer<XdrWriter> request) {
    var out = new XdrWriter().writeInt(program).writeInt(version).writeInt(procedure);
    out.writeString(credential.flavor().name())
        .writeString(Strings.nullToEmpty(credential.principal()));
    if (credential instanceof Credential.Sys sys) {
      out.writeOpaque(sys.machine()).writeInt(sys.user().uid());
    }
    request.accept(out);
    return RequestId.of(out.toBytes());
  }

  public InetAddress client() {
    return connection.peer().getAddress();
  }
}
