package pgnfs.csi.controller;

import static pgnfs.csi.rpc.Calls.id;
import static pgnfs.csi.rpc.Calls.refusal;
import static pgnfs.csi.rpc.Calls.require;

import io.grpc.Status;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.admin.Claims;
import pgnfs.admin.Claims.Claim;
import pgnfs.admin.VolumeAdmin.Schedule;
import pgnfs.admin.VolumeChange;
import pgnfs.csi.rpc.Calls;
import pgnfs.csi.rpc.Capabilities;
import pgnfs.csi.rpc.InFlight;
import pgnfs.csi.v1.CapacityRange;
import pgnfs.csi.v1.ControllerExpandVolumeRequest;
import pgnfs.csi.v1.ControllerExpandVolumeResponse;
import pgnfs.csi.v1.CreateVolumeRequest;
import pgnfs.csi.v1.CreateVolumeResponse;
import pgnfs.csi.v1.DeleteVolumeRequest;
import pgnfs.csi.v1.Nothing;
import pgnfs.csi.v1.ValidateVolumeCapabilitiesRequest;
import pgnfs.csi.v1.ValidateVolumeCapabilitiesResponse;
import pgnfs.csi.v1.VolumeContentSource;

/** The controller's calls on volumes. A volume's id is the name that it was asked for under. */
final class VolumeCalls {
  private static final Logger LOG = LoggerFactory.getLogger(VolumeCalls.class);

  /** As for --size, which leaves room to add a few sizes up. */
  private static final long MAX_BYTES = 1L << 60;

  private final Backend backend;
  private final String server;
  private final InFlight inFlight = new InFlight();

  VolumeCalls(Backend backend, String server) {
    this.backend = backend;
    this.server = server;
  }

  CreateVolumeResponse create(CreateVolumeRequest call) {
    Claims.Request request = read(call);
    Claim claim = inFlight.alone(request.id(), () -> findOrCreate(request));
    if (!claim.terms().equals(request.terms()) || !holds(call.getCapacityRange(), claim)) {
      throw refusal(
          Status.ALREADY_EXISTS,
          "The volume %s exists already, with another size, source or parameters."
              .formatted(claim.id()));
    }
    var reply = CreateVolumeResponse.newBuilder();
    reply
        .getVolumeBuilder()
        .setVolumeId(claim.id())
        .setCapacityBytes(claim.maxBytes())
        .putVolumeContext(Calls.KEY, claim.key().secret());
    if (call.hasVolumeContentSource()) {
      reply.getVolumeBuilder().setContentSource(call.getVolumeContentSource());
    }
    return reply.build();
  }

  private Claims.Request read(CreateVolumeRequest call) {
    String id = id(call.getName(), "name");
    Capabilities.require(call.getVolumeCapabilitiesList());
    require(call.getModifiableParametersCount() == 0, "pgnfs takes no VolumeAttributesClass.");
    var parameters = new Parameters(call.getParametersMap());
    VolumeChange settings = parameters.settings(quota(call.getCapacityRange()));
    Schedule schedule = parameters.schedule();
    parameters.requireNoOthers();
    Claims.Source source =
        call.hasVolumeContentSource() ? source(call.getVolumeContentSource()) : null;
    String terms = parameters.canonical() + describe(source);
    return new Claims.Request(
        id, parameters.claimLabel(id), server, settings, schedule, source, terms);
  }

  private static Claims.Source source(VolumeContentSource source) {
    return source.hasSnapshot()
        ? new Claims.Source(true, id(source.getSnapshot().getSnapshotId(), "source snapshot's id"))
        : new Claims.Source(false, id(source.getVolume().getVolumeId(), "source volume's id"));
  }

  private static String describe(Claims.@Nullable Source source) {
    if (source == null) {
      return "";
    }
    return (source.isSnapshot() ? " from snapshot " : " from volume ") + source.id();
  }

  /** Looks first, so that the retry of a fork that is done does not queue behind other forks. */
  private Claim findOrCreate(Claims.Request request) {
    Optional<Claim> found = backend.claims(claims -> claims.find(request.id()));
    if (found.isPresent()) {
      return found.get();
    }
    try {
      Claim claim = backend.create(request);
      LOG.info("Created the volume {} for {}.", claim.name(), claim.id());
      return claim;
    } catch (Claims.TooSmall e) {
      throw refusal(Status.OUT_OF_RANGE, String.valueOf(e.getMessage()));
    }
  }

  /** Returns zero, which is no quota, if the range has neither end. */
  private static long quota(CapacityRange range) {
    long least = range.getRequiredBytes();
    long most = range.getLimitBytes();
    require(least >= 0 && most >= 0, "A size cannot be negative.");
    if (least > MAX_BYTES || (most != 0 && least > most)) {
      throw refusal(Status.OUT_OF_RANGE, "The size is above its limit, or above 1 EiB.");
    }
    return least != 0 ? least : Math.min(most, MAX_BYTES);
  }

  private static boolean holds(CapacityRange range, Claim claim) {
    long size = claim.maxBytes() == 0 ? Long.MAX_VALUE : claim.maxBytes();
    return size >= range.getRequiredBytes()
        && (range.getLimitBytes() == 0 || size <= range.getLimitBytes());
  }

  Nothing delete(DeleteVolumeRequest call) {
    String id = id(call.getVolumeId(), "volume id");
    return inFlight.alone(
        id,
        () ->
            backend.claims(
                claims -> {
                  claims.delete(id);
                  LOG.info("Deleted the volume for {}.", id);
                  return Nothing.getDefaultInstance();
                }));
  }

  /** Clients see the new size by themselves, so a node has nothing to do. */
  ControllerExpandVolumeResponse expand(ControllerExpandVolumeRequest call) {
    String id = id(call.getVolumeId(), "volume id");
    long bytes = quota(call.getCapacityRange());
    require(bytes > 0, "The request has no size.");
    if (call.hasVolumeCapability()) {
      Capabilities.require(List.of(call.getVolumeCapability()));
    }
    Claim claim = inFlight.alone(id, () -> backend.claims(claims -> claims.grow(id, bytes)));
    return ControllerExpandVolumeResponse.newBuilder()
        .setCapacityBytes(Math.max(bytes, claim.maxBytes()))
        .build();
  }

  ValidateVolumeCapabilitiesResponse validate(ValidateVolumeCapabilitiesRequest call) {
    String id = id(call.getVolumeId(), "volume id");
    Optional<String> obstacle = Capabilities.obstacle(call.getVolumeCapabilitiesList());
    if (backend.claims(claims -> claims.find(id)).isEmpty()) {
      throw refusal(Status.NOT_FOUND, "There is no volume with the id " + id + ".");
    }
    var reply = ValidateVolumeCapabilitiesResponse.newBuilder();
    obstacle.ifPresentOrElse(
        reply::setMessage,
        () ->
            reply.getConfirmedBuilder().addAllVolumeCapabilities(call.getVolumeCapabilitiesList()));
    return reply.build();
  }
}
