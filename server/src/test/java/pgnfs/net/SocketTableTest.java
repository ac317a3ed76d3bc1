package pgnfs.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pgnfs.net.SocketTable.Ends;

class SocketTableTest {
  @TempDir private Path process;

  @Test
  void onlyTheOpenAndConnectedSocketOfTheClientCounts() throws IOException {
    assumeTrue(ByteOrder.nativeOrder().equals(ByteOrder.LITTLE_ENDIAN));
    Path net = Files.createDirectory(process.resolve("net"));
    // The server's end, the client's, one in TIME_WAIT, one closed, and one that is connecting.
    Files.writeString(
        net.resolve("tcp"),
        """
          sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
           0: 0100007F:0801 0100007F:A001 01 00000000:00000000 00:00000000 00000000     0        0 71 1
           1: 0100007F:A001 0100007F:0801 01 00000000:00000000 00:00000000 00000000  1003        0 72 1
           2: 0100007F:A002 0100007F:0801 06 00000000:00000000 03:000006D6 00000000     0        0 0 3
           3: 0100007F:A003 0100007F:0801 01 00000000:00000000 00:00000000 00000000     0        0 0 1
           4: 0100007F:A004 0100007F:0801 02 00000001:00000000 01:00000064 00000000     0        0 73 2
        """);
    Files.writeString(
        net.resolve("tcp6"),
        """
           0: %1$s:A005 %1$s:0801 01 00000000:00000000 00:00000000 00000000 4294967294 0 74 1
           1: %2$s:A002 %2$s:0801 01 00000000:00000000 00:00000000 00000000     7        0 75 1
        """
            .formatted("0000000000000000FFFF00000100007F", "00000000000000000000000001000000"));
    Ends version6 =
        new Ends(new InetSocketAddress("::1", 0xA002), new InetSocketAddress("::1", 2049));

    assertThat(
            new SocketTable(process)
                .usersOf(Set.of(from(1), from(2), from(3), from(4), from(5), version6)))
        .isEqualTo(
            Map.of(
                from(1),
                OptionalInt.of(1003),
                from(2),
                OptionalInt.empty(),
                from(3),
                OptionalInt.empty(),
                from(4),
                OptionalInt.empty(),
                from(5),
                OptionalInt.of(-2),
                version6,
                OptionalInt.of(7)));
  }

  @Test
  void systemWithoutTheTableKnowsNoUser() throws IOException {
    assertThat(new SocketTable(process.resolve("missing")).usersOf(Set.of(from(1)))).isEmpty();
  }

  @Test
  void rootAndTheProcessesOwnUserAreTrusted() throws IOException {
    int own = (int) Files.getAttribute(process, "unix:uid");
    assertThat(SocketTable.OURS.isRootOrSelf(0)).isTrue();
    assertThat(SocketTable.OURS.isRootOrSelf(own)).isTrue();
    assertThat(SocketTable.OURS.isRootOrSelf(own + 1)).isFalse();
  }

  private static Ends from(int number) {
    return new Ends(
        new InetSocketAddress("127.0.0.1", 0xA000 + number),
        new InetSocketAddress("127.0.0.1", 2049));
  }
}
