package pgnfs.rpc;

import static pgnfs.net.RecordAssembler.LAST_FRAGMENT;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import pgnfs.access.identity.Credential;
import pgnfs.base.Bytes;
import pgnfs.xdr.XdrException;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/**
 * Calls one program on another server. Such calls are rare, so each has a connection of its own.
 *
 * @param address a TCP port or a Unix socket
 * @param source the address to call from, if this machine has it
 */
public record RpcClient(
    SocketAddress address, @Nullable InetAddress source, int program, int version) {
  private static final Duration CONNECT_PATIENCE = Duration.ofSeconds(3);
  private static final Duration REPLY_PATIENCE = Duration.ofSeconds(10);
  private static final int MAX_REPLY_BYTES = 64 << 10;
  private static final int MAX_FRAGMENTS = 64;

  /** The call was sent, and may or may not have run. */
  public static final class Unanswered extends IOException {
    private Unanswered(Exception cause) {
      super("no answer", cause);
    }
  }

  /**
   * Makes a call with AUTH_NONE, and waits for its results.
   *
   * @throws IOException if the call did not run, unless it is {@link Unanswered}
   */
  public <T> T call(int procedure, Consumer<XdrWriter> arguments, Function<XdrReader, T> results)
      throws IOException {
    int xid = ThreadLocalRandom.current().nextInt();
    try (SocketChannel channel =
        address instanceof UnixDomainSocketAddress
            ? SocketChannel.open(StandardProtocolFamily.UNIX)
            : SocketChannel.open()) {
      connect(channel);
      CompletableFuture<?> alarm = closeAfter(REPLY_PATIENCE, channel);
      try {
        encode(xid, procedure, arguments).writeTo(Channels.newOutputStream(channel));
        var reply = new XdrReader(receive(channel));
        if (reply.readInt() != xid || reply.readInt() != Messages.REPLY) {
          throw new ProtocolException("the reply is to another call");
        }
        if (succeeded(reply)) {
          return results.apply(reply);
        }
      } catch (IOException | XdrException e) {
        throw new Unanswered(e);
      } finally {
        alarm.cancel(false);
      }
    }
    throw new ProtocolException("the call was refused");
  }

  private void connect(SocketChannel channel) throws IOException {
    if (source != null) {
      try {
        channel.bind(new InetSocketAddress(source, 0));
      } catch (BindException e) {
        LoggerFactory.getLogger(RpcClient.class).debug("{} belongs to another machine.", source, e);
      }
    }
    CompletableFuture<?> alarm = closeAfter(CONNECT_PATIENCE, channel);
    try {
      channel.connect(address);
    } finally {
      alarm.cancel(false);
    }
  }

  private Bytes encode(int xid, int procedure, Consumer<XdrWriter> arguments) {
    XdrWriter out = Messages.newRecord();
    out.writeInt(xid).writeInt(Messages.CALL).writeInt(Messages.RPC_VERSION);
    out.writeInt(program).writeInt(version).writeInt(procedure);
    out.writeInt(Credential.AUTH_NONE).writeOpaque(Bytes.EMPTY); // The credential.
    out.writeInt(Credential.AUTH_NONE).writeOpaque(Bytes.EMPTY); // The verifier.
    arguments.accept(out);
    return Messages.endRecord(out).toBytes();
  }

  private static Bytes receive(SocketChannel channel) throws IOException {
    var in = new DataInputStream(Channels.newInputStream(channel));
    List<Bytes> fragments = new ArrayList<>();
    int room = MAX_REPLY_BYTES;
    int mark;
    do {
      mark = in.readInt();
      int length = mark & ~LAST_FRAGMENT;
      room -= length;
      if (room < 0 || fragments.size() == MAX_FRAGMENTS) {
        throw new ProtocolException("the reply is too long");
      }
      byte[] fragment = new byte[length];
      in.readFully(fragment);
      fragments.add(Bytes.wrap(fragment));
    } while ((mark & LAST_FRAGMENT) == 0);
    return Bytes.concat(fragments);
  }

  private static boolean succeeded(XdrReader reply) {
    if (reply.readInt() != Messages.MSG_ACCEPTED) {
      return false;
    }
    reply.readInt(); // The verifier's flavor,
    reply.readOpaque(); // and its body.
    return reply.readInt() == Messages.SUCCESS;
  }

  /**
   * Ends any wait on the channel, unless the result is cancelled first. A Unix socket has no
   * timeout.
   */
  private static CompletableFuture<?> closeAfter(Duration patience, SocketChannel channel) {
    return CompletableFuture.runAsync(
        () -> {
          try {
            channel.close();
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        },
        CompletableFuture.delayedExecutor(
            patience.toMillis(), TimeUnit.MILLISECONDS, Runnable::run));
  }
}
