package pgnfs.net;

import com.google.common.base.Splitter;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;

/** Linux's list of the TCP sockets in a network namespace, with the user of each. */
final class SocketTable {
  static final SocketTable OURS = new SocketTable(Path.of("/proc/self"));

  private static final Splitter FIELDS = Splitter.on(' ').omitEmptyStrings();
  private static final int FROM = 1;
  private static final int TO = 2;
  private static final int STATE = 3;
  private static final int UID = 7;
  private static final int INODE = 9;
  private static final String ESTABLISHED = "01";

  /** What a user namespace shows for all the users that it does not map. */
  private static final int OVERFLOW_UID = 65_534;

  /** A client's socket, by its own address and the one that it is connected to. */
  record Ends(InetSocketAddress from, InetSocketAddress to) {}

  private final Path process;

  /** Takes a process's directory in /proc. Where that is missing, no socket has a known user. */
  SocketTable(Path process) {
    this.process = process;
  }

  /** Tells whether a user is root, or the one that this process runs as. */
  boolean isRootOrSelf(int uid) {
    try {
      return uid == 0
          || (uid == (int) Files.getAttribute(process, "unix:uid")
              && (uid != OVERFLOW_UID || mapsEveryUser()));
    } catch (IOException e) {
      return false;
    }
  }

  /** Returns those of the sockets that are listed, with a user if they are open and connected. */
  Map<Ends, OptionalInt> usersOf(Set<Ends> sockets) throws IOException {
    Map<String, Ends> wanted = new HashMap<>();
    for (Ends ends : sockets) {
      wanted.put(spell(ends.from(), false) + spell(ends.to(), false), ends);
      wanted.put(spell(ends.from(), true) + spell(ends.to(), true), ends);
    }
    Map<Ends, OptionalInt> users = new HashMap<>();
    for (String name : List.of("net/tcp", "net/tcp6")) {
      try (BufferedReader rows =
          Files.newBufferedReader(process.resolve(name), StandardCharsets.US_ASCII)) {
        String line;
        while (users.size() < sockets.size() && (line = rows.readLine()) != null) {
          List<String> row = FIELDS.splitToList(line);
          Ends ends = wanted.get(row.get(FROM) + row.get(TO));
          // A socket that its process has closed has no inode, and is listed as root's.
          if (ends != null) {
            boolean isOpen = row.get(STATE).equals(ESTABLISHED) && !row.get(INODE).equals("0");
            users.put(
                ends,
                isOpen
                    ? OptionalInt.of(Integer.parseUnsignedInt(row.get(UID)))
                    : OptionalInt.empty());
          }
        }
      } catch (NoSuchFileException e) {
        // The system is not Linux, or has no IPv6.
      }
    }
    return users;
  }

  private boolean mapsEveryUser() throws IOException {
    return FIELDS
        .splitToList(Files.readString(process.resolve("uid_map")).strip())
        .equals(List.of("0", "0", "4294967295"));
  }

  /**
   * Writes an address as the table does, in words of the machine's byte order. An IPv6 socket that
   * speaks IPv4 is listed by mapped addresses.
   */
  private static String spell(InetSocketAddress end, boolean mapped) {
    byte[] address = end.getAddress().getAddress();
    ByteBuffer words = ByteBuffer.allocate(16);
    if (mapped && address.length == Integer.BYTES) {
      words.putLong(0).putInt(0xffff);
    }
    words.put(address).flip().order(ByteOrder.nativeOrder());
    var text = new StringBuilder();
    while (words.hasRemaining()) {
      text.append("%08X".formatted(words.getInt()));
    }
    return text + ":%04X".formatted(end.getPort());
  }
}
