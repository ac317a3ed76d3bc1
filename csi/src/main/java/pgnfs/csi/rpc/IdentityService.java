package pgnfs.csi.rpc;

import com.google.protobuf.BoolValue;
import io.grpc.stub.StreamObserver;
import pgnfs.csi.v1.GetPluginCapabilitiesResponse;
import pgnfs.csi.v1.GetPluginInfoResponse;
import pgnfs.csi.v1.IdentityGrpc;
import pgnfs.csi.v1.Nothing;
import pgnfs.csi.v1.PluginCapability;
import pgnfs.csi.v1.ProbeResponse;
import pgnfs.observe.Identity;

/**
 * Says what the driver is. The specification has every plugin of a driver give the same answers.
 */
final class IdentityService extends IdentityGrpc.IdentityImplBase {
  private static final String DRIVER = "csi.pgnfs.io";

  @Override
  public void getPluginInfo(Nothing request, StreamObserver<GetPluginInfoResponse> reply) {
    var info = GetPluginInfoResponse.newBuilder().setName(DRIVER);
    Calls.answer(reply, info.setVendorVersion(Identity.versionOfJar())::build);
  }

  @Override
  public void getPluginCapabilities(
      Nothing request, StreamObserver<GetPluginCapabilitiesResponse> reply) {
    var all = GetPluginCapabilitiesResponse.newBuilder();
    all.addCapabilitiesBuilder()
        .getServiceBuilder()
        .setType(PluginCapability.Service.Type.CONTROLLER_SERVICE);
    all.addCapabilitiesBuilder()
        .getVolumeExpansionBuilder()
        .setType(PluginCapability.VolumeExpansion.Type.ONLINE);
    Calls.answer(reply, all::build);
  }

  /** A failed probe has the plugin restarted, which would bring back no database and no server. */
  @Override
  public void probe(Nothing request, StreamObserver<ProbeResponse> reply) {
    Calls.answer(reply, ProbeResponse.newBuilder().setReady(BoolValue.of(true))::build);
  }
}
