package pgnfs.rpc;

import com.google.common.base.Strings;
import java.net.InetAddress;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgnfs.access.identity.Credential;
import pgnfs.access.identity.Origin;
import pgnfs.access.identity.Sender;
import pgnfs.base.Bytes;
import pgnfs.base.Wait;
import pgnfs.fs.RequestId;
import pgnfs.handle.FileHandle;
import pgnfs.xdr.XdrWriter;

/**
 * What a call's header says, where the call came from, and how far it has got. Only the thread that
 * runs it notes the last, by plain stores, so another may see that a moment late.
 */
public final class RpcCall implements Sender {
  private final RpcConnection connection;
  private final int xid;
  private final int program;
  private final int version;
  private final int procedure;
  private final Credential credential;
  private final int length;
  private int operation;
  private @Nullable FileHandle file;
  private int nameHash;
  private @Nullable Wait obstacle;

  RpcCall(RpcConnection connection, CallHeader header, Credential credential, int length) {
    this.connection = connection;
    this.credential = credential;
    this.length = length;
    xid = header.xid();
    program = header.program();
    version = header.version();
    procedure = header.procedure();
    operation = procedure;
  }

  public RpcConnection connection() {
    return connection;
  }

  public int xid() {
    return xid;
  }

  public int program() {
    return program;
  }

  public int version() {
    return version;
  }

  public int procedure() {
    return procedure;
  }

  @Override
  public Credential credential() {
    return credential;
  }

  /** Returns the bytes of its message. */
  public int length() {
    return length;
  }

  /** Returns its procedure, or the operation of a COMPOUND that it has reached. */
  public int operation() {
    return operation;
  }

  public void noteOperation(int number) {
    operation = number;
    nameHash = 0;
  }

  /** Returns the last file that it has named or come to. */
  public @Nullable FileHandle file() {
    return file;
  }

  public void noteFile(@Nullable FileHandle reached) {
    file = reached;
  }

  /** Tells operations on different names of one directory apart. It is 0 until one is named. */
  public int nameHash() {
    return nameHash;
  }

  public void noteName(Bytes name) {
    nameHash = name.hashCode();
  }

  /** Returns why its client is told to try again, if that is known. */
  public @Nullable Wait obstacle() {
    return obstacle;
  }

  public void noteObstacle(@Nullable Wait cause) {
    obstacle = cause;
  }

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
