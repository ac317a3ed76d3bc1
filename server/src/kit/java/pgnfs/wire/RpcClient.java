package pgnfs.wire;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** An RPC client for any program, which can also send what no real client would. */
public final class RpcClient implements AutoCloseable {
  public static final int LAST_FRAGMENT = 1 << 31;

  /** Only ends a test that hangs. */
  private static final int TIMEOUT_MILLIS = 60_000;

  /** Shared, so that no two clients' calls look like retransmissions by accident. */
  private static final AtomicInteger XIDS = new AtomicInteger(1 << 20);

  /** What follows the xid: a reply, accepted, with an empty verifier, and successful. */
  private static final Bytes SUCCESS = words(1, 0, 0, 0, 0);

  private static final Duration RESEND_LIMIT = Duration.ofMinutes(3);

  private final InetSocketAddress server;
  private final @Nullable InetAddress source;
  private Socket socket;
  private DataInputStream in;
  private int timeoutMillis = TIMEOUT_MILLIS;
  private boolean resends;
  private @Nullable Caller user = Caller.ROOT;

  public RpcClient(InetSocketAddress server) throws IOException {
    this(server, null);
  }

  /** Calls from the given address of this machine, or with null from any. */
  public RpcClient(InetSocketAddress server, @Nullable InetAddress source) throws IOException {
    this.server = server;
    this.source = source;
    connect();
  }

  /** Makes a call fail if its reply takes longer. */
  public RpcClient within(Duration timeout) throws IOException {
    timeoutMillis = Math.toIntExact(timeout.toMillis());
    socket.setSoTimeout(timeoutMillis);
    return this;
  }

  /** Makes a call that fails go out again on a new connection, as that of a hard mount does. */
  public RpcClient resending() {
    resends = true;
    return this;
  }

  boolean resends() {
    return resends;
  }

  private void connect() throws IOException {
    socket = new Socket();
    if (source != null) {
      socket.bind(new InetSocketAddress(source, 0));
    }
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(timeoutMillis);
    socket.connect(server);
    in = new DataInputStream(socket.getInputStream());
  }

  /** Asks for TLS by a call to the program, and makes the handshake (RFC 9289 4.1). */
  public SSLSocket startTls(
      int program, int version, SSLContext context, Consumer<SSLParameters> setUp)
      throws IOException {
    send(tlsProbe(program, version));
    assertThat(receive())
        .isEqualTo(
            new XdrWriter()
                .writeFixed(words(1, 1, 0, 0))
                .writeString("STARTTLS")
                .writeInt(0)
                .toBytes());
    var tls =
        (SSLSocket)
            context.getSocketFactory().createSocket(socket, "localhost", server.getPort(), true);
    SSLParameters parameters = tls.getSSLParameters();
    parameters.setApplicationProtocols(new String[] {"sunrpc"});
    setUp.accept(parameters);
    tls.setSSLParameters(parameters);
    socket = tls;
    tls.startHandshake();
    in = new DataInputStream(tls.getInputStream());
    return tls;
  }

  /** Returns a NULL call with AUTH_TLS, whose xid is 1. */
  public static Bytes tlsProbe(int program, int version) {
    return words(1, 0, 2, program, version, 0, 7, 0, 0, 0);
  }

  /** Sets the AUTH_SYS identity of later calls. With null they carry AUTH_NONE. */
  public RpcClient as(@Nullable Caller caller) {
    user = caller;
    return this;
  }

  /** Makes a call that must be accepted, and returns its results. */
  public XdrReader call(int program, int version, int procedure, Consumer<XdrWriter> arguments)
      throws IOException {
    int xid = XIDS.incrementAndGet();
    // The mark is written in place, so that the benchmarks pay for no further copy.
    var out = new XdrWriter();
    int mark = out.reserveInt();
    arguments.accept(writeHeader(out, xid, program, version, procedure));
    out.patch(mark, LAST_FRAGMENT | (out.position() - Integer.BYTES));
    Bytes record = out.toBytes();
    Stopwatch spent = Stopwatch.createStarted();
    for (boolean isAgain = false; ; isAgain = true) {
      try {
        if (isAgain) {
          connect();
        }
        record.writeTo(socket.getOutputStream());
        return results(xid);
      } catch (IOException e) {
        if (!resends || spent.elapsed().compareTo(RESEND_LIMIT) > 0) {
          throw e;
        }
        socket.close();
        Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(50));
      }
    }
  }

  /** Encodes a call. */
  public Bytes message(
      int xid, int program, int version, int procedure, Consumer<XdrWriter> arguments) {
    XdrWriter out = writeHeader(new XdrWriter(), xid, program, version, procedure);
    arguments.accept(out);
    return out.toBytes();
  }

  private XdrWriter writeHeader(XdrWriter out, int xid, int program, int version, int procedure) {
    out.writeInt(xid).writeInt(0).writeInt(2);
    out.writeInt(program).writeInt(version).writeInt(procedure);
    if (user == null) {
      out.writeInt(0).writeInt(0);
    } else {
      var body = new XdrWriter().writeInt(0).writeString("test");
      body.writeInt(user.uid()).writeInt(user.gid()).writeInt(user.groups().size());
      user.groups().forEach(body::writeInt);
      out.writeInt(1).writeOpaque(body.toBytes());
    }
    return out.writeInt(0).writeInt(0);
  }

  public static Bytes words(int... values) {
    var out = new XdrWriter();
    Arrays.stream(values).forEach(out::writeInt);
    return out.toBytes();
  }

  /** Puts a record mark before a message. */
  public static Bytes record(Bytes message) {
    return Bytes.concat(List.of(words(LAST_FRAGMENT | message.length()), message));
  }

  public void send(Bytes message) throws IOException {
    sendRaw(record(message));
  }

  public void sendRaw(Bytes... parts) throws IOException {
    socket.getOutputStream().write(Bytes.concat(List.of(parts)).toArray());
  }

  /** Returns the next message. */
  public Bytes receive() throws IOException {
    int mark = in.readInt();
    assertThat(mark & LAST_FRAGMENT).as("the last-fragment bit").isNotZero();
    byte[] message = new byte[mark & ~LAST_FRAGMENT];
    in.readFully(message);
    return Bytes.wrap(message);
  }

  /** Returns the results in the next message, which must be a successful reply to the xid. */
  public XdrReader results(int xid) throws IOException {
    var reply = new XdrReader(receive());
    assertThat(reply.readInt()).as("the xid").isEqualTo(xid);
    Bytes header = reply.readFixed(SUCCESS.length());
    assertThat(header).as(() -> "the header " + header.toHex()).isEqualTo(SUCCESS);
    return reply;
  }

  /** Waits for the server to close the connection, and returns how many bytes came before that. */
  public long awaitClose() throws IOException {
    long count = 0;
    byte[] ignored = new byte[1 << 16];
    try {
      for (int n = in.read(ignored); n >= 0; n = in.read(ignored)) {
        count += n;
      }
      return count;
    } catch (SocketException reset) {
      return count;
    }
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
