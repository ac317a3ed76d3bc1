package pgnfs.csi.node;

import static pgnfs.csi.rpc.Calls.require;

import com.google.common.net.InetAddresses;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * The options of a mount, as mount(2) takes them.
 *
 * @param flags those that every file system has
 * @param words those of NFS. Of two that disagree, Linux takes the later
 */
record MountOptions(long flags, List<String> words) {
  /**
   * There is no timeo or retrans, as they do not govern the connection. Linux gives up a silent one
   * after the server's lease, and takes a new port, so the Service sends it to its present
   * endpoint.
   */
  private static final List<String> DEFAULTS = List.of("hard", "lookupcache=positive");

  private static final Map<String, Long> FLAGS =
      Map.of(
          "ro", Linux.MS_RDONLY,
          "nosuid", Linux.MS_NOSUID,
          "nodev", Linux.MS_NODEV,
          "noexec", Linux.MS_NOEXEC,
          "noatime", Linux.MS_NOATIME,
          "nodiratime", Linux.MS_NODIRATIME,
          "relatime", Linux.MS_RELATIME);

  /** These ask for what holds anyway. So "rw" cannot undo a pod's readOnly. */
  private static final Set<String> NEEDLESS =
      Set.of("rw", "suid", "dev", "exec", "atime", "diratime", "defaults", "_netdev");

  /** An SELinux context has commas between its quotes. */
  private static final Pattern WORD = Pattern.compile("(?:\"[^\"]*\"|[^,\\s])+");

  private static final Pattern VERSION =
      Pattern.compile("(?:vers=|nfsvers=|minorversion=|v(?=\\d))(.*)");
  private static final Pattern ADDRESS = Pattern.compile("(?:addr|port)=.*");

  /** Adds a PersistentVolume's mountOptions to the defaults. */
  static MountOptions of(List<String> given, boolean readOnly) {
    long flags = readOnly ? Linux.MS_RDONLY : 0;
    String version = "4.2";
    var words = new ArrayList<>(DEFAULTS);
    for (String word :
        WORD.matcher(String.join(",", given)).results().map(MatchResult::group).toList()) {
      var asksVersion = VERSION.matcher(word);
      if (asksVersion.matches()) {
        String asked = (word.startsWith("minor") ? "4." : "") + asksVersion.group(1);
        require(
            asked.matches("4(\\.[12])?"),
            "A claim is mounted by NFS 4.2 or 4.1, not " + asked + ".");
        version = asked.equals("4") ? version : asked;
      } else if (FLAGS.containsKey(word)) {
        flags |= FLAGS.get(word);
      } else if (!NEEDLESS.contains(word)) {
        require(
            !ADDRESS.matcher(word).matches(),
            "The mount options cannot name a server or a port: the node plugin has --server for that.");
        words.add(word);
      }
    }
    words.add("vers=" + version);
    return new MountOptions(flags, List.copyOf(words));
  }

  boolean isReadOnly() {
    return (flags & Linux.MS_RDONLY) != 0;
  }

  String text(InetSocketAddress server) {
    return "proto=%s,addr=%s,port=%s,%s"
        .formatted(
            server.getAddress() instanceof Inet6Address ? "tcp6" : "tcp",
            InetAddresses.toAddrString(server.getAddress()),
            server.getPort(),
            String.join(",", words));
  }
}
