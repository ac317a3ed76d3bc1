package pgnfs.csi.controller;

import static pgnfs.csi.rpc.Calls.answer;

import io.grpc.stub.StreamObserver;
import java.util.List;
import pgnfs.csi.v1.ControllerExpandVolumeRequest;
import pgnfs.csi.v1.ControllerExpandVolumeResponse;
import pgnfs.csi.v1.ControllerGetCapabilitiesResponse;
import pgnfs.csi.v1.ControllerGrpc;
import pgnfs.csi.v1.ControllerServiceCapability.RPC;
import pgnfs.csi.v1.CreateSnapshotRequest;
import pgnfs.csi.v1.CreateSnapshotResponse;
import pgnfs.csi.v1.CreateVolumeRequest;
import pgnfs.csi.v1.CreateVolumeResponse;
import pgnfs.csi.v1.DeleteSnapshotRequest;
import pgnfs.csi.v1.DeleteVolumeRequest;
import pgnfs.csi.v1.ListSnapshotsRequest;
import pgnfs.csi.v1.ListSnapshotsResponse;
import pgnfs.csi.v1.Nothing;
import pgnfs.csi.v1.ValidateVolumeCapabilitiesRequest;
import pgnfs.csi.v1.ValidateVolumeCapabilitiesResponse;

/** The controller's table of calls. */
public final class ControllerService extends ControllerGrpc.ControllerImplBase {
  private static final List<RPC.Type> CAPABILITIES =
      List.of(
          RPC.Type.CREATE_DELETE_VOLUME,
          RPC.Type.EXPAND_VOLUME,
          RPC.Type.CLONE_VOLUME,
          RPC.Type.CREATE_DELETE_SNAPSHOT,
          RPC.Type.LIST_SNAPSHOTS,
          RPC.Type.SINGLE_NODE_MULTI_WRITER);

  private final VolumeCalls volumes;
  private final SnapshotCalls snapshots;

  /** Gives its volumes to the server of that name. */
  public ControllerService(Backend backend, String server) {
    volumes = new VolumeCalls(backend, server);
    snapshots = new SnapshotCalls(backend);
  }

  @Override
  public void controllerGetCapabilities(
      Nothing call, StreamObserver<ControllerGetCapabilitiesResponse> reply) {
    var all = ControllerGetCapabilitiesResponse.newBuilder();
    CAPABILITIES.forEach(type -> all.addCapabilitiesBuilder().getRpcBuilder().setType(type));
    answer(reply, all::build);
  }

  @Override
  public void createVolume(CreateVolumeRequest call, StreamObserver<CreateVolumeResponse> reply) {
    answer(reply, () -> volumes.create(call));
  }

  @Override
  public void deleteVolume(DeleteVolumeRequest call, StreamObserver<Nothing> reply) {
    answer(reply, () -> volumes.delete(call));
  }

  @Override
  public void controllerExpandVolume(
      ControllerExpandVolumeRequest call, StreamObserver<ControllerExpandVolumeResponse> reply) {
    answer(reply, () -> volumes.expand(call));
  }

  @Override
  public void validateVolumeCapabilities(
      ValidateVolumeCapabilitiesRequest call,
      StreamObserver<ValidateVolumeCapabilitiesResponse> reply) {
    answer(reply, () -> volumes.validate(call));
  }

  @Override
  public void createSnapshot(
      CreateSnapshotRequest call, StreamObserver<CreateSnapshotResponse> reply) {
    answer(reply, () -> snapshots.create(call));
  }

  @Override
  public void deleteSnapshot(DeleteSnapshotRequest call, StreamObserver<Nothing> reply) {
    answer(reply, () -> snapshots.delete(call));
  }

  @Override
  public void listSnapshots(
      ListSnapshotsRequest call, StreamObserver<ListSnapshotsResponse> reply) {
    answer(reply, () -> snapshots.list(call));
  }
}
