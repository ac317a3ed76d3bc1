package pgnfs.export;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.net.InetAddresses;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.access.identity.Credential;
import pgnfs.access.identity.Origin;
import pgnfs.fs.VolumeName;
import pgnfs.observe.log.CapturedLog;
import pgnfs.testing.ManualTicker;

/** The rule that the log suggests is one that works. */
class RefusalLogTest {
  private static final VolumeName PHOTOS = new VolumeName("photos");
  private static final Credential NOBODY = new Credential.None();

  @AutoClose private final CapturedLog log = new CapturedLog(RefusalLog.class);
  private Exports exports = Exports.loopbackOnly();
  private final Gatekeeper gatekeeper =
      new Gatekeeper(() -> exports, new RefusalLog(new ManualTicker())::refused);

  @ParameterizedTest
  @ValueSource(strings = {"192.0.2.7", "2001:db8::7"})
  void suggestedRuleAdmitsTheClientToThatVolumeAlone(String address) {
    InetAddress client = InetAddresses.forString(address);
    assertThat(gatekeeper.admit(new Origin(client, true, Origin.Channel.NONE), NOBODY, PHOTOS))
        .isEmpty();
    adoptSuggestion();
    assertThat(
            gatekeeper
                .admit(new Origin(client, true, Origin.Channel.NONE), NOBODY, PHOTOS)
                .orElseThrow()
                .readOnly())
        .isFalse();
    assertThat(gatekeeper.exportsOf(client, new VolumeName("data"))).isEmpty();
    assertThat(log.messages()).hasSize(1);
  }

  @Test
  void clientThatMayUseKeysIsToldThatNoRuleOpensAClaim() {
    exports = Exports.parse(List.of(new Exports.Source("the test", "@keys *(rw)")));
    gatekeeper.admit(
        new Origin(InetAddresses.forString("192.0.2.7"), true, Origin.Channel.NONE),
        NOBODY,
        PHOTOS);
    assertThat(log.messages())
        .singleElement()
        .asString()
        .endsWith("would admit it, unless that is a claim, which mounts only by its key.");
  }

  @Test
  void linkLocalClientThatHasNamedNoVolumeGetsARuleForAll() throws Exception {
    InetAddress client =
        Inet6Address.getByAddress(null, InetAddresses.forString("fe80::7").getAddress(), 3);
    assertThat(gatekeeper.admitsAnywhere(client)).isFalse();
    adoptSuggestion();
    assertThat(gatekeeper.admit(new Origin(client, true, Origin.Channel.NONE), NOBODY, PHOTOS))
        .isPresent();
    assertThat(log.messages())
        .containsExactly(
            "Refused fe80::7. The export rule '/ fe80::7(rw)' would admit it to every volume.");
  }

  @Test
  void unprivilegedCallerIsRefusedByDefaultAndToldOfBothCures() {
    var origin = new Origin(InetAddress.getLoopbackAddress(), false, Origin.Channel.NONE);
    assertThat(gatekeeper.admit(origin, NOBODY, PHOTOS)).isEmpty();
    assertThat(log.messages())
        .singleElement()
        .asString()
        .contains("'insecure'", "macOS", "resvport");
  }

  private void adoptSuggestion() {
    String rule = log.messages().get(0).split("'")[1];
    exports = Exports.parse(List.of(new Exports.Source("the log", rule)));
  }
}
