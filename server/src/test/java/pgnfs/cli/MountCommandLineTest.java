package pgnfs.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetSocketAddress;
import org.junit.jupiter.api.Test;
import pgnfs.fs.VolumeName;

class MountCommandLineTest {
  private static final VolumeName DATA = new VolumeName("data");

  @Test
  void plainCommandNamesThePortOnlyIfItIsUnusual() {
    assertThat(new MountCommandLine(new InetSocketAddress("127.0.0.1", 2049), DATA, false).plain())
        .endsWith("mount -t nfs -o lookupcache=positive 127.0.0.1:/data /mnt");
    assertThat(new MountCommandLine(new InetSocketAddress("127.0.0.1", 2050), DATA, false).plain())
        .endsWith("mount -t nfs -o port=2050,lookupcache=positive 127.0.0.1:/data /mnt");
  }

  @Test
  void version3KeepsLocksWhenThereIsAPortmapper() {
    assertThat(
            new MountCommandLine(new InetSocketAddress("127.0.0.1", 2049), DATA, false)
                .version3(true))
        .endsWith("mountproto=tcp,lookupcache=positive 127.0.0.1:/data /mnt");
  }

  @Test
  void serverOnEveryAddressIsMountedByLoopbackWhenOnlyThatIsLetIn() {
    assertThat(
            new MountCommandLine(new InetSocketAddress("0.0.0.0", 2050), DATA, false)
                .version3(false))
        .endsWith(
            "mount -t nfs -o vers=3,proto=tcp,port=2050,mountport=2050,mountproto=tcp,nolock,lookupcache=positive 127.0.0.1:/data /mnt");
  }

  @Test
  void ipv6NeedsItsOwnTransportAndBrackets() {
    assertThat(
            new MountCommandLine(new InetSocketAddress("::1", 2049), DATA, false).version3(false))
        .endsWith(
            "proto=tcp6,port=2049,mountport=2049,mountproto=tcp6,nolock,lookupcache=positive '[::1]:/data' /mnt");
  }
}
