package pgnfs.csi.controller;

import static pgnfs.csi.rpc.Calls.id;
import static pgnfs.csi.rpc.Calls.refusal;
import static pgnfs.csi.rpc.Calls.require;

import com.google.protobuf.Timestamp;
import io.grpc.Status;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.admin.ClaimSnapshots;
import pgnfs.csi.rpc.InFlight;
import pgnfs.csi.v1.CreateSnapshotRequest;
import pgnfs.csi.v1.CreateSnapshotResponse;
import pgnfs.csi.v1.DeleteSnapshotRequest;
import pgnfs.csi.v1.ListSnapshotsRequest;
import pgnfs.csi.v1.ListSnapshotsResponse;
import pgnfs.csi.v1.Nothing;
import pgnfs.csi.v1.Snapshot;

/** The controller's calls on snapshots. A snapshot's id is the name that it was asked for under. */
final class SnapshotCalls {
  /** With the longest ids, a page stays under the 4 MiB that gRPC's clients take. */
  private static final int MAX_PAGE = 10_000;

  /** A token is this and the last id that was listed, so it outlasts any deletion. */
  private static final String AFTER = "after ";

  private final Backend backend;
  private final InFlight inFlight = new InFlight();

  SnapshotCalls(Backend backend) {
    this.backend = backend;
  }

  CreateSnapshotResponse create(CreateSnapshotRequest call) {
    String id = id(call.getName(), "name");
    String claim = id(call.getSourceVolumeId(), "source volume's id");
    var parameters = new Parameters(call.getParametersMap());
    parameters.requireNoOthers();
    String label = parameters.snapshotLabel(id);
    ClaimSnapshots.Snapshot taken =
        inFlight.alone(id, () -> backend.snapshots(all -> all.take(id, claim, label)));
    return CreateSnapshotResponse.newBuilder().setSnapshot(message(taken)).build();
  }

  Nothing delete(DeleteSnapshotRequest call) {
    String id = id(call.getSnapshotId(), "snapshot id");
    return inFlight.alone(
        id,
        () ->
            backend.snapshots(
                all -> {
                  all.delete(id);
                  return Nothing.getDefaultInstance();
                }));
  }

  ListSnapshotsResponse list(ListSnapshotsRequest call) {
    require(call.getMaxEntries() >= 0, "The number of entries cannot be negative.");
    int limit = call.getMaxEntries() == 0 ? MAX_PAGE : Math.min(call.getMaxEntries(), MAX_PAGE);
    String id = filter(call.getSnapshotId(), "snapshot id");
    String claim = filter(call.getSourceVolumeId(), "source volume's id");
    String after = after(call.getStartingToken());
    List<ClaimSnapshots.Snapshot> found =
        backend.snapshots(all -> all.list(id, claim, after, limit + 1));
    var reply = ListSnapshotsResponse.newBuilder();
    found.stream()
        .limit(limit)
        .forEach(each -> reply.addEntriesBuilder().setSnapshot(message(each)));
    if (found.size() > limit) {
      reply.setNextToken(AFTER + found.get(limit - 1).id());
    }
    return reply.build();
  }

  private static @Nullable String filter(String value, String field) {
    return value.isEmpty() ? null : id(value, field);
  }

  private static String after(String token) {
    if (token.isEmpty()) {
      return "";
    }
    if (!token.startsWith(AFTER)) {
      throw refusal(Status.ABORTED, "The starting token is not from an earlier list.");
    }
    return id(token.substring(AFTER.length()), "starting token");
  }

  /** Its size is the least that a claim needs to be restored from it. */
  private static Snapshot message(ClaimSnapshots.Snapshot snapshot) {
    Instant taken = snapshot.taken();
    return Snapshot.newBuilder()
        .setSnapshotId(snapshot.id())
        .setSourceVolumeId(snapshot.claim())
        .setSizeBytes(snapshot.usedBytes())
        .setCreationTime(
            Timestamp.newBuilder().setSeconds(taken.getEpochSecond()).setNanos(taken.getNano()))
        .setReadyToUse(true)
        .build();
  }
}
