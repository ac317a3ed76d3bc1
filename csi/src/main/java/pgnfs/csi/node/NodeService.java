package pgnfs.csi.node;

import static pgnfs.csi.rpc.Calls.answer;
import static pgnfs.csi.rpc.Calls.id;
import static pgnfs.csi.rpc.Calls.refusal;
import static pgnfs.csi.rpc.Calls.require;

import com.google.common.net.HostAndPort;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import pgnfs.csi.rpc.Calls;
import pgnfs.csi.rpc.Capabilities;
import pgnfs.csi.rpc.InFlight;
import pgnfs.csi.v1.NodeGetCapabilitiesResponse;
import pgnfs.csi.v1.NodeGetInfoResponse;
import pgnfs.csi.v1.NodeGetVolumeStatsRequest;
import pgnfs.csi.v1.NodeGetVolumeStatsResponse;
import pgnfs.csi.v1.NodeGrpc;
import pgnfs.csi.v1.NodePublishVolumeRequest;
import pgnfs.csi.v1.NodeServiceCapability.RPC;
import pgnfs.csi.v1.NodeUnpublishVolumeRequest;
import pgnfs.csi.v1.Nothing;
import pgnfs.csi.v1.VolumeCapability;
import pgnfs.csi.v1.VolumeCapability.AccessMode.Mode;
import pgnfs.fs.MountKey;

/**
 * The node's calls. Its only state is Linux's table of mounts, so a restart loses nothing. Each pod
 * gets a mount of its own, and Linux shares the connection and the caches among them.
 */
public final class NodeService extends NodeGrpc.NodeImplBase {
  private static final List<RPC.Type> CAPABILITIES =
      List.of(
          RPC.Type.GET_VOLUME_STATS,
          RPC.Type.VOLUME_MOUNT_GROUP,
          RPC.Type.SINGLE_NODE_MULTI_WRITER);

  private final String node;
  private final Mounter mounter;
  private final InFlight inFlight = new InFlight();

  public NodeService(String node, HostAndPort server, InstantSource clock) {
    this.node = node;
    mounter = new Mounter(server, node, clock);
  }

  @Override
  public void nodeGetCapabilities(Nothing call, StreamObserver<NodeGetCapabilitiesResponse> reply) {
    var all = NodeGetCapabilitiesResponse.newBuilder();
    CAPABILITIES.forEach(type -> all.addCapabilitiesBuilder().getRpcBuilder().setType(type));
    answer(reply, all::build);
  }

  @Override
  public void nodeGetInfo(Nothing call, StreamObserver<NodeGetInfoResponse> reply) {
    answer(reply, NodeGetInfoResponse.newBuilder().setNodeId(node)::build);
  }

  @Override
  public void nodePublishVolume(NodePublishVolumeRequest call, StreamObserver<Nothing> reply) {
    answer(reply, () -> publish(call));
  }

  @Override
  public void nodeUnpublishVolume(NodeUnpublishVolumeRequest call, StreamObserver<Nothing> reply) {
    answer(reply, () -> unpublish(call));
  }

  @Override
  public void nodeGetVolumeStats(
      NodeGetVolumeStatsRequest call, StreamObserver<NodeGetVolumeStatsResponse> reply) {
    answer(reply, () -> measure(call));
  }

  /** A claim as a pod wants it. */
  private record Wanted(
      MountKey key, MountOptions options, Optional<MountGroup> group, boolean isAlone) {}

  private Nothing publish(NodePublishVolumeRequest call) {
    String id = id(call.getVolumeId(), "volume id");
    Path given = targetPath(call.getTargetPath());
    Wanted wanted = read(call);
    Path target =
        resolve(given)
            .orElseThrow(
                () ->
                    refusal(
                        Status.FAILED_PRECONDITION, "There is no directory above " + given + "."));
    return inFlight.alone(
        wanted.isAlone() ? id : target.toString(),
        () -> {
          try {
            publish(wanted, target);
            return Nothing.getDefaultInstance();
          } catch (IOException e) {
            throw failure(e);
          }
        });
  }

  private static Wanted read(NodePublishVolumeRequest call) {
    VolumeCapability capability = call.getVolumeCapability();
    Capabilities.require(List.of(capability));
    Mode mode = capability.getAccessMode().getMode();
    boolean onlyReads = mode == Mode.SINGLE_NODE_READER_ONLY || mode == Mode.MULTI_NODE_READER_ONLY;
    var options =
        MountOptions.of(capability.getMount().getMountFlagsList(), call.getReadonly() || onlyReads);
    Optional<MountGroup> group = MountGroup.of(capability.getMount().getVolumeMountGroup());
    String key = call.getVolumeContextOrDefault(Calls.KEY, "");
    if (!MountKey.isValid(key)) {
      throw refusal(
          Status.NOT_FOUND, "The volume's attributes have no key of 32 hexadecimal digits.");
    }
    return new Wanted(new MountKey(key), options, group, mode == Mode.SINGLE_NODE_SINGLE_WRITER);
  }

  private void publish(Wanted wanted, Path target) throws IOException {
    Optional<Long> keyId = Optional.of(wanted.key().keyId());
    boolean readOnly = wanted.options().isReadOnly();
    Optional<Mount> found = Mount.at(target);
    if (found.isEmpty()) {
      if (wanted.isAlone() && Mount.all().stream().anyMatch(other -> other.keyId().equals(keyId))) {
        throw refusal(Status.FAILED_PRECONDITION, "The claim is for one pod, and another has it.");
      }
      Files.createDirectories(target);
      mounter.mount(wanted.key(), target, wanted.options());
    } else if (!found.get().equals(new Mount(target.toString(), readOnly, keyId))) {
      throw refusal(
          Status.ALREADY_EXISTS, "Something else is mounted on " + target + ", or in another way.");
    }
    // An earlier call may have ended between the mount and this.
    if (wanted.group().isPresent() && !readOnly) {
      try {
        wanted.group().get().apply(target);
      } catch (IOException | RuntimeException e) {
        // The kubelet unpublishes only what it takes to be mounted.
        if (found.isEmpty()) {
          mounter.unmount(target);
        }
        throw e;
      }
    }
  }

  /** Does not wait for a publish that hangs. Once its directory is gone, that can only fail. */
  private Nothing unpublish(NodeUnpublishVolumeRequest call) {
    id(call.getVolumeId(), "volume id");
    resolve(targetPath(call.getTargetPath())).ifPresent(this::remove);
    return Nothing.getDefaultInstance();
  }

  private void remove(Path target) {
    if (isClaim(target)) {
      mounter.unmount(target);
    }
    if (Mount.at(target).isPresent()) {
      throw refusal(Status.FAILED_PRECONDITION, "Something is still mounted on " + target + ".");
    }
    try {
      Files.deleteIfExists(target);
    } catch (DirectoryNotEmptyException e) {
      throw refusal(Status.FAILED_PRECONDITION, target + " has files that are in no claim.");
    } catch (IOException e) {
      throw failure(e);
    }
  }

  private NodeGetVolumeStatsResponse measure(NodeGetVolumeStatsRequest call) {
    id(call.getVolumeId(), "volume id");
    return resolve(path(call.getVolumePath(), "volume path").toAbsolutePath())
        .filter(NodeService::isClaim)
        .map(mounter::measure)
        .orElseThrow(
            () ->
                refusal(Status.NOT_FOUND, "No claim is mounted on " + call.getVolumePath() + "."));
  }

  private static boolean isClaim(Path target) {
    return Mount.at(target).flatMap(Mount::keyId).isPresent();
  }

  private static Path targetPath(String text) {
    Path path = path(text, "target path");
    require(path.isAbsolute(), "The target path is not absolute.");
    return path;
  }

  private static Path path(String text, String field) {
    require(!text.isEmpty() && !text.contains("\0"), "The request has no valid " + field + ".");
    return Path.of(text).normalize();
  }

  /** Spells a path as the table of mounts does, without looking at what is mounted on it. */
  private static Optional<Path> resolve(Path target) {
    try {
      Path parent = target.getParent();
      return parent == null
          ? Optional.empty()
          : Optional.of(parent.toRealPath().resolve(target.getFileName()));
    } catch (NoSuchFileException e) {
      return Optional.empty();
    } catch (IOException e) {
      throw failure(e);
    }
  }

  private static RuntimeException failure(IOException cause) {
    return refusal(Status.INTERNAL, "Cannot use the target path (" + cause + ").");
  }
}
