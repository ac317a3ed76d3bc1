package pgnfs.csi.rpc;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import pgnfs.csi.v1.VolumeCapability;

/** The ways in which a claim can be used: as a file system, in every access mode. */
public final class Capabilities {
  private static final Set<String> FS_TYPES = Set.of("", "nfs", "nfs4");

  private Capabilities() {}

  /** Returns why a claim cannot be used in one of these ways. Refuses those that are incomplete. */
  public static Optional<String> obstacle(List<VolumeCapability> wanted) {
    Calls.require(!wanted.isEmpty(), "The request has no volume capability.");
    for (VolumeCapability each : wanted) {
      Calls.require(
          (each.hasMount() || each.hasBlock()) && each.getAccessMode().getModeValue() != 0,
          "A volume capability needs an access type and an access mode.");
    }
    return wanted.stream().flatMap(each -> obstacle(each).stream()).findFirst();
  }

  private static Optional<String> obstacle(VolumeCapability wanted) {
    if (wanted.hasBlock()) {
      return Optional.of("A claim cannot be a block device: use volumeMode Filesystem.");
    }
    if (wanted.getAccessMode().getMode() == VolumeCapability.AccessMode.Mode.UNRECOGNIZED) {
      return Optional.of("The access mode is unknown to this version of pgnfs.");
    }
    String type = wanted.getMount().getFsType();
    return FS_TYPES.contains(type)
        ? Optional.empty()
        : Optional.of("A claim is mounted by NFS, so its fstype cannot be " + type + ".");
  }

  public static void require(List<VolumeCapability> wanted) {
    obstacle(wanted).ifPresent(sentence -> Calls.require(false, sentence));
  }
}
