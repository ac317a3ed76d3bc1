package pgnfs.csi.node;

import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.csi.testing.Caller.assertRefused;

import java.net.InetSocketAddress;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.fs.MountKey;
import pgnfs.fs.MountTicket;

class MountOptionsTest {
  @Test
  void givenOptionsFollowTheDefaults() {
    var options =
        MountOptions.of(
            List.of("nfsvers=4.1, noatime", "timeo=100", "context=\"a:b:c1,c2\""), false);
    assertThat(options.flags()).isEqualTo(Linux.MS_NOATIME);
    assertThat(options.text(new InetSocketAddress("::1", 2049)))
        .isEqualTo(
            "proto=tcp6,addr=::1,port=2049,hard,lookupcache=positive,timeo=100,context=\"a:b:c1,c2\",vers=4.1");
  }

  @Test
  void noOptionMakesAReadOnlyMountWritable() {
    var options = MountOptions.of(List.of("rw", "defaults"), true);
    assertThat(options).isEqualTo(MountOptions.of(List.of("ro"), false));
    assertThat(options.isReadOnly()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"vers=3", "v3", "nfsvers=4.0", "minorversion=0", "hard,addr=10.0.0.1", "port=1"})
  void otherVersionsAndServersAreRefused(String option) {
    assertRefused(INVALID_ARGUMENT, () -> MountOptions.of(List.of(option), false));
  }

  @Test
  void tableOfMountsTellsClaimsFromAllElse() {
    MountKey key = MountKey.random();
    assertThat(
            Mount.parse(
                "91 25 0:52 / /a\\040b\\134 ro,relatime shared:7 - nfs4 [fd00::1]:"
                    + MountTicket.of(key, Instant.EPOCH).path()
                    + " ro,vers=4.2"))
        .isEqualTo(new Mount("/a b\\", true, Optional.of(key.keyId())));
    assertThat(Mount.parse("91 25 0:52 / /mnt rw - nfs4 10.0.0.1:/data rw,vers=4.2"))
        .isEqualTo(new Mount("/mnt", false, Optional.empty()));
  }
}
