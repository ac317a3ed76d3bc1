package pgnfs.csi.node;

import static pgnfs.csi.rpc.Calls.refusal;

import com.sun.jna.LastErrorException;
import io.grpc.Status;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Optional;
import pgnfs.csi.rpc.Calls;
import pgnfs.fs.Ace;
import pgnfs.fs.Acl;
import pgnfs.fs.AclXdr;
import pgnfs.fs.Rights;

/**
 * A pod's fsGroup. Only the claim's root is changed: it gets the group and hands it down, and so an
 * entry in its ACL, which makes all that is created writable by the group whatever the umask is.
 */
record MountGroup(int gid) {
  private static final String ACL = "system.nfs4_acl";
  private static final int SETGID_AND_RWX = 02070;
  private static final int PERMISSIONS = 07777;

  static Optional<MountGroup> of(String text) {
    if (text.isEmpty()) {
      return Optional.empty();
    }
    Calls.require(
        text.matches("\\d{1,10}") && Long.parseLong(text) < 0xffff_ffffL,
        "The mount group must be a number, not " + text + ".");
    return Optional.of(new MountGroup(Integer.parseUnsignedInt(text)));
  }

  /** Changes nothing that is right already. Each step can be repeated. */
  void apply(Path root) throws IOException {
    try {
      var now = Files.readAttributes(root, "unix:gid,mode");
      if (!Integer.valueOf(gid).equals(now.get("gid"))) {
        Linux.chown(root.toString(), -1, gid);
      }
      if (now.get("mode") instanceof Integer mode && (mode & SETGID_AND_RWX) != SETGID_AND_RWX) {
        Linux.chmod(root.toString(), (mode & PERMISSIONS) | SETGID_AND_RWX);
      }
      addEntry(root.toString());
    } catch (LastErrorException e) {
      // A volume that is set to be read-only can still be read as it is.
      if (e.getErrorCode() != Linux.EROFS) {
        throw refusal(
            Status.INTERNAL,
            "Cannot give the claim to the group %s (%s)."
                .formatted(Integer.toUnsignedString(gid), Linux.strerror(e.getErrorCode())));
      }
    }
  }

  private void addEntry(String root) {
    byte[] buffer = new byte[AclXdr.MAX_BYTES];
    int length = (int) Linux.getxattr(root, ACL, buffer, buffer.length);
    var entries = new ArrayList<>(AclXdr.decode(ByteBuffer.wrap(buffer, 0, length)).entries());
    var entry =
        new Ace(
            true,
            Ace.Who.NAMED_GROUP,
            gid,
            Ace.FILE_INHERIT | Ace.DIRECTORY_INHERIT,
            Rights.ofMode(7) | Rights.DELETE_CHILD);
    if (entries.stream().noneMatch(each -> isHandedDown(each, entry))) {
      entries.add(0, entry);
      byte[] value = AclXdr.encode(new Acl(entries)).toArray();
      Linux.setxattr(root, ACL, value, value.length, 0);
    }
  }

  /**
   * After a chmod, the server shows what is handed down as an entry of its own, with another flag.
   */
  private static boolean isHandedDown(Ace found, Ace wanted) {
    return wanted.equals(
        new Ace(
            found.allows(),
            found.who(),
            found.id(),
            found.flags() & ~Ace.INHERIT_ONLY,
            found.rights()));
  }
}
