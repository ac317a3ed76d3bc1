package pgnfs.rpc;

import java.nio.ByteBuffer;
import org.glassfish.grizzly.Buffer;
import org.glassfish.grizzly.Grizzly;
import org.glassfish.grizzly.attributes.Attribute;
import org.glassfish.grizzly.filterchain.BaseFilter;
import org.glassfish.grizzly.filterchain.FilterChain;
import org.glassfish.grizzly.filterchain.FilterChainBuilder;
import org.glassfish.grizzly.filterchain.FilterChainContext;
import org.glassfish.grizzly.filterchain.NextAction;
import org.glassfish.grizzly.filterchain.TransportFilter;
import org.glassfish.grizzly.memory.ByteBufferWrapper;
import org.glassfish.grizzly.nio.NIOConnection;
import org.jspecify.annotations.Nullable;

/** The Grizzly filters that connect each socket to its {@link Intake}. */
final class RpcChain {
  static final int MAX_READ_BYTES = 256 << 10;

  private static final Attribute<Intake> INTAKE =
      Grizzly.DEFAULT_ATTRIBUTE_BUILDER.createAttribute(Intake.class.getName());

  /** One for each I/O thread. */
  private static final ThreadLocal<Buffer> READ_BUFFER =
      ThreadLocal.withInitial(
          () -> new ByteBufferWrapper(ByteBuffer.allocateDirect(MAX_READ_BYTES)));

  private RpcChain() {}

  static FilterChain build(
      RpcLimits limits,
      Connections connections,
      LocalClients localClients,
      @Nullable TlsOffer tls,
      Dispatcher dispatcher) {
    return FilterChainBuilder.stateless()
        .add(new WindowFilter())
        .add(new TransportFilter())
        .add(new IntakeFilter(limits, connections, localClients, tls, dispatcher))
        .build();
  }

  /** Hands the transport a buffer that lets it read no more than the connection may hold. */
  private static final class WindowFilter extends BaseFilter {
    @Override
    public NextAction handleRead(FilterChainContext context) {
      Intake intake = INTAKE.get(context.getConnection());
      if (intake == null || intake.window() == 0) {
        return context.getStopAction();
      }
      context.setMessage(
          READ_BUFFER.get().clear().limit(Math.min(intake.window(), MAX_READ_BYTES)));
      return context.getInvokeAction();
    }
  }

  /** Gives each connection an intake, and feeds it. */
  private static final class IntakeFilter extends BaseFilter {
    private final Budget calls;
    private final Budget replies;
    private final Connections connections;
    private final LocalClients localClients;
    private final @Nullable TlsOffer tls;
    private final Dispatcher dispatcher;

    IntakeFilter(
        RpcLimits limits,
        Connections connections,
        LocalClients localClients,
        @Nullable TlsOffer tls,
        Dispatcher dispatcher) {
      this.calls = new Budget(limits);
      this.replies = new Budget(limits);
      this.connections = connections;
      this.localClients = localClients;
      this.tls = tls;
      this.dispatcher = dispatcher;
    }

    @Override
    public NextAction handleAccept(FilterChainContext context) {
      var socket = (NIOConnection) context.getConnection();
      var connection =
          new ClientConnection(socket, calls, replies, localClients, tls, dispatcher.observer());
      var intake = new Intake(socket, connection, dispatcher);
      connection.onRoom(intake::resume);
      connection.onClose(intake::discard);
      INTAKE.set(socket, intake);
      if (!connections.admit(connection)) {
        connection.close();
      }
      return context.getStopAction();
    }

    @Override
    public NextAction handleRead(FilterChainContext context) {
      Buffer input = context.getMessage();
      INTAKE.get(context.getConnection()).receive(input.toByteBuffer());
      return context.getStopAction();
    }

    @Override
    public NextAction handleClose(FilterChainContext context) {
      Intake intake = INTAKE.get(context.getConnection());
      if (intake != null) {
        intake.connection().notifyClosed();
      }
      return context.getStopAction();
    }
  }
}
