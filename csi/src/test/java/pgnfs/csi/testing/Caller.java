package pgnfs.csi.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.netty.channel.ChannelOption;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.MultiThreadIoEventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.nio.NioIoHandler;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioDomainSocketChannel;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.util.UUID;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import pgnfs.base.Daemons;
import pgnfs.csi.v1.ControllerExpandVolumeRequest;
import pgnfs.csi.v1.ControllerGrpc;
import pgnfs.csi.v1.CreateSnapshotRequest;
import pgnfs.csi.v1.CreateVolumeRequest;
import pgnfs.csi.v1.DeleteSnapshotRequest;
import pgnfs.csi.v1.DeleteVolumeRequest;
import pgnfs.csi.v1.NodeGrpc;
import pgnfs.csi.v1.Snapshot;
import pgnfs.csi.v1.Volume;
import pgnfs.csi.v1.VolumeCapability;
import pgnfs.csi.v1.VolumeCapability.AccessMode.Mode;

/** Calls a plugin on its socket, as the sidecars and the kubelet do. */
public final class Caller implements AutoCloseable {
  public static final long MIB = 1 << 20;

  private static final EventLoopGroup LOOP =
      new MultiThreadIoEventLoopGroup(1, Daemons.named("caller-%d"), NioIoHandler.newFactory());

  private final ManagedChannel channel;

  public Caller(Path socket) {
    channel =
        NettyChannelBuilder.forAddress(UnixDomainSocketAddress.of(socket))
            .channelType(NioDomainSocketChannel.class, UnixDomainSocketAddress.class)
            .withOption(ChannelOption.SO_KEEPALIVE, null)
            .eventLoopGroup(LOOP)
            .overrideAuthority("localhost")
            .usePlaintext()
            .build();
  }

  public static String newId() {
    return "id-" + UUID.randomUUID();
  }

  public static VolumeCapability.Builder capability(Mode mode) {
    var capability = VolumeCapability.newBuilder();
    capability.getMountBuilder();
    capability.getAccessModeBuilder().setMode(mode);
    return capability;
  }

  /** Returns the request for a new claim of some size. */
  public static CreateVolumeRequest.Builder claim(long bytes) {
    var request = CreateVolumeRequest.newBuilder().setName(newId());
    request.getCapacityRangeBuilder().setRequiredBytes(bytes);
    return request.addVolumeCapabilities(capability(Mode.MULTI_NODE_MULTI_WRITER));
  }

  /** Checks the code of a call that must fail, and returns its sentence. */
  public static String assertRefused(Status.Code code, ThrowingCallable call) {
    StatusRuntimeException refusal = catchThrowableOfType(StatusRuntimeException.class, call);
    assertThat(refusal).as("the refusal").isNotNull();
    assertThat(refusal.getStatus().getCode()).as(refusal.getMessage()).isEqualTo(code);
    return refusal.getStatus().getDescription();
  }

  public ManagedChannel channel() {
    return channel;
  }

  public ControllerGrpc.ControllerBlockingStub controller() {
    return ControllerGrpc.newBlockingStub(channel);
  }

  public NodeGrpc.NodeBlockingStub node() {
    return NodeGrpc.newBlockingStub(channel);
  }

  public Volume create(CreateVolumeRequest.Builder request) {
    return controller().createVolume(request.build()).getVolume();
  }

  public void delete(Volume volume) {
    controller()
        .deleteVolume(DeleteVolumeRequest.newBuilder().setVolumeId(volume.getVolumeId()).build());
  }

  public long expand(Volume volume, long bytes) {
    var request = ControllerExpandVolumeRequest.newBuilder().setVolumeId(volume.getVolumeId());
    request.getCapacityRangeBuilder().setRequiredBytes(bytes);
    return controller().controllerExpandVolume(request.build()).getCapacityBytes();
  }

  public Snapshot snapshot(Volume volume, String id) {
    var request = CreateSnapshotRequest.newBuilder().setSourceVolumeId(volume.getVolumeId());
    return controller().createSnapshot(request.setName(id).build()).getSnapshot();
  }

  public void delete(Snapshot snapshot) {
    controller()
        .deleteSnapshot(
            DeleteSnapshotRequest.newBuilder().setSnapshotId(snapshot.getSnapshotId()).build());
  }

  @Override
  public void close() {
    channel.shutdownNow();
  }
}
