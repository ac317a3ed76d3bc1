package pgnfs.csi.node;

import static pgnfs.csi.rpc.Calls.refusal;

import com.google.common.base.Ascii;
import com.google.common.base.Throwables;
import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import com.google.common.util.concurrent.Uninterruptibles;
import com.sun.jna.LastErrorException;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import pgnfs.base.Daemons;
import pgnfs.csi.v1.NodeGetVolumeStatsResponse;
import pgnfs.csi.v1.VolumeUsage;
import pgnfs.fs.MountKey;
import pgnfs.fs.MountTicket;

/**
 * Mounts, measures and unmounts claims. On a hard mount a system call waits for as long as the
 * server is away, so each runs on a thread of its own, which a caller can leave behind.
 */
final class Mounter {
  private static final Duration PATIENCE = Duration.ofSeconds(5);
  private static final Duration FOR_EVER = Duration.ofDays(36_500);

  /** Leaves room for the secret in the 64 bytes of a host's name. */
  private static final int MAX_NODE_NAME = 31;

  private final HostAndPort server;
  private final InstantSource clock;

  /**
   * The host's name that Linux makes its NFS client's name from. Whoever knows that can pose as the
   * rebooted node, and so end its locks, and an address does not tell a pod from its node. The
   * server's status leaves out what follows the "#".
   */
  private final String clientName;

  /** One at a time for each mount, or each of the kubelet's rounds would leave a thread behind. */
  private final Map<Path, CompletableFuture<long[]>> measuring = new ConcurrentHashMap<>();

  Mounter(HostAndPort server, String node, InstantSource clock) {
    this.server = server;
    this.clock = clock;
    clientName =
        Ascii.truncate(node.replaceAll("[^!-~]", "-"), MAX_NODE_NAME, "")
            + "#"
            + UUID.randomUUID().toString().replace("-", "");
  }

  void mount(MountKey key, Path target, MountOptions options) {
    var address = new InetSocketAddress(server.getHost(), server.getPort());
    if (address.isUnresolved()) {
      throw refusal(Status.UNAVAILABLE, "Cannot find the address of " + server.getHost() + ".");
    }
    String source =
        InetAddresses.toUriString(address.getAddress())
            + ":"
            + MountTicket.of(key, clock.instant()).path();
    Supplier<Integer> call =
        () -> {
          Linux.unshare(Linux.CLONE_NEWUTS); // For this thread alone.
          Linux.sethostname(clientName, clientName.length());
          return Linux.mount(
              source, target.toString(), "nfs4", options.flags(), options.text(address));
        };
    try {
      await(start(call), FOR_EVER);
    } catch (LastErrorException e) {
      throw mountFailure(e.getErrorCode());
    }
  }

  private StatusRuntimeException mountFailure(int error) {
    return switch (error) {
      case Linux.ENOENT ->
          refusal(
              Status.NOT_FOUND,
              "The server %s has no claim with this key, or no export rule for @keys that admits this node, or a clock that is over 5 minutes from this node's."
                  .formatted(server));
      case Linux.EINVAL ->
          refusal(Status.INVALID_ARGUMENT, "Linux does not accept the mount options.");
      case Linux.ENODEV ->
          refusal(Status.FAILED_PRECONDITION, "This node's kernel has no NFSv4 client.");
      case Linux.EPERM, Linux.EACCES ->
          refusal(
              Status.FAILED_PRECONDITION,
              "The mount is not permitted: the plugin must be privileged, and the server %s needs an export rule for @keys that admits this node."
                  .formatted(server));
      default ->
          refusal(
              Status.UNAVAILABLE,
              "Cannot mount from the server %s (%s).".formatted(server, Linux.strerror(error)));
    };
  }

  /**
   * Takes a mount off its path at once. Linux then sends what it still has for the server, which
   * this waits for only briefly. MNT_FORCE would fail the calls of other pods on the same claim.
   */
  void unmount(Path target) {
    try {
      await(
          start(() -> Linux.umount2(target.toString(), Linux.MNT_DETACH | Linux.UMOUNT_NOFOLLOW)),
          PATIENCE);
    } catch (LastErrorException e) {
      // With these, another call has been quicker.
      if (e.getErrorCode() != Linux.EINVAL && e.getErrorCode() != Linux.ENOENT) {
        throw refusal(
            Status.INTERNAL,
            "Cannot unmount %s (%s).".formatted(target, Linux.strerror(e.getErrorCode())));
      }
    }
  }

  NodeGetVolumeStatsResponse measure(Path target) {
    CompletableFuture<long[]> call =
        measuring.computeIfAbsent(target, path -> start(() -> statvfs(path)));
    Runnable forget = () -> measuring.remove(target, call);
    long[] fields;
    try {
      fields =
          await(call.whenComplete((result, failure) -> forget.run()), PATIENCE)
              .orElseThrow(
                  () -> refusal(Status.UNAVAILABLE, "The server " + server + " does not answer."));
    } catch (LastErrorException e) {
      throw refusal(
          e.getErrorCode() == Linux.ESTALE || e.getErrorCode() == Linux.ENOENT
              ? Status.NOT_FOUND
              : Status.INTERNAL,
          "Cannot measure %s (%s).".formatted(target, Linux.strerror(e.getErrorCode())));
    }
    // They start with f_bsize, f_frsize, and then the total, free and available blocks and files.
    return NodeGetVolumeStatsResponse.newBuilder()
        .addUsage(usage(VolumeUsage.Unit.BYTES, fields[1], fields[2], fields[3], fields[4]))
        .addUsage(usage(VolumeUsage.Unit.INODES, 1, fields[5], fields[6], fields[7]))
        .build();
  }

  private static long[] statvfs(Path path) {
    long[] fields = new long[14]; // The size of struct statvfs.
    Linux.statvfs(path.toString(), fields);
    return fields;
  }

  private static VolumeUsage usage(
      VolumeUsage.Unit unit, long scale, long total, long free, long available) {
    return VolumeUsage.newBuilder()
        .setUnit(unit)
        .setTotal(total * scale)
        .setUsed((total - free) * scale)
        .setAvailable(available * scale)
        .build();
  }

  private static <T> CompletableFuture<T> start(Supplier<T> call) {
    return CompletableFuture.supplyAsync(call, task -> Daemons.start("system-call", task));
  }

  /** Returns nothing if the call is still waiting, and throws what it threw. */
  private static <T> Optional<T> await(Future<T> call, Duration patience) {
    try {
      return Optional.ofNullable(Uninterruptibles.getUninterruptibly(call, patience));
    } catch (TimeoutException e) {
      return Optional.empty();
    } catch (ExecutionException e) {
      Throwables.throwIfUnchecked(Objects.requireNonNullElse(e.getCause(), e));
      throw new IllegalStateException(e);
    }
  }
}
