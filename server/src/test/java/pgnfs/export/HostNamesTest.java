package pgnfs.export;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.net.InetAddresses;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgnfs.access.identity.Credential;
import pgnfs.access.identity.Origin;
import pgnfs.fs.FsException;
import pgnfs.fs.VolumeName;
import pgnfs.fs.WouldBlock;
import pgnfs.testing.Eventually;
import pgnfs.testing.ManualTicker;

@Timeout(60)
class HostNamesTest {
  private final ManualTicker ticker = new ManualTicker();
  private final Hosts hosts =
      new Hosts().add("web1.lan.test", "10.0.0.1").add("DB.x.Lan.test", "10.0.0.2");

  private final HostNames names = new HostNames(hosts, ticker);

  @ParameterizedTest
  @CsvSource({
    "WEB1.lan.test.(rw),                      10.0.0.1, rw",
    "web1.lan.test(rw),                       10.0.0.2, none",
    "gone.lan.test(rw),                       10.0.0.1, none",
    "*.lan.test(rw),                          10.0.0.2, rw",
    "web?.lan.test(rw),                       10.0.0.1, rw",
    "web[2-9].lan.test(rw),                   10.0.0.1, none",
    "web[!2-9].*(rw),                         10.0.0.1, rw",
    "*.lan(rw),                               10.0.0.1, none",
    "?*(rw),                                  10.0.0.9, none",
    "10.0.0.0/8(ro) web1.lan.test(rw),        10.0.0.1, rw",
    "web1.lan.test(rw) 10.0.0.1(ro),          10.0.0.1, ro",
    "*.lan.test(rw) 10.0.0.0/8(ro),           10.0.0.1, ro",
    "*(ro) *.test(rw) *.lan.test(ro),         10.0.0.1, rw"
  })
  void nameDecidesAccess(String clients, String client, String expected) {
    assertThat(access(gatekeeper(clients), client)).isEqualTo(expected);
  }

  @Test
  void addressCannotClaimANameThatIsNotItsOwn() {
    hosts.names.put("10.6.6.6", "web1.lan.test");
    hosts.names.put("10.6.6.7", "nowhere.lan.test");
    Gatekeeper gatekeeper = gatekeeper("*.lan.test(rw) web1.lan.test(rw)");

    assertThat(access(gatekeeper, "10.6.6.6")).isEqualTo("none");
    assertThat(access(gatekeeper, "10.6.6.7")).isEqualTo("none");
  }

  @ParameterizedTest
  @CsvSource({"web1.lan.test(rw)", "*.lan.test(rw)"})
  void answerOutlastsAReloadAndAShortOutageAndThenAdmitsNobody(String clients) {
    assertThat(access(gatekeeper(clients), "10.0.0.1")).isEqualTo("rw");
    int questions = hosts.questions.get();
    hosts.addresses.clear();
    Gatekeeper gatekeeper = gatekeeper(clients).nonBlocking();

    assertThat(access(gatekeeper, "10.0.0.1")).isEqualTo("rw");
    assertThat(hosts.questions).hasValue(questions);
    for (int minute = 1; minute < 5; minute++) {
      ticker.advance(Duration.ofMinutes(1));
      assertThat(access(gatekeeper, "10.0.0.1")).isEqualTo("rw");
    }
    Eventually.await("the name has gone", () -> accessLater(gatekeeper).equals("none"));
    hosts.add("web1.lan.test", "10.0.0.1");
    Eventually.await("it is back", () -> accessLater(gatekeeper).equals("rw"));
  }

  @Test
  void hostThatIsIdleIsFollowedToItsNewAddress() {
    Gatekeeper gatekeeper = gatekeeper("web1.lan.test(rw)");
    hosts.add("web1.lan.test", "10.0.0.7");
    ticker.advance(Duration.ofMinutes(1));

    gatekeeper.rules().refreshHosts();

    Eventually.await("it is asked for", () -> hosts.questions.get() == 2);
    Eventually.await("it has moved", () -> access(gatekeeper, "10.0.0.7").equals("rw"));
    assertThat(access(gatekeeper, "10.0.0.1")).isEqualTo("none");
  }

  private String accessLater(Gatekeeper gatekeeper) {
    ticker.advance(Duration.ofSeconds(10));
    return access(gatekeeper, "10.0.0.1");
  }

  @Test
  void slowAnswerHoldsUpOnlyTheClientsThatNeedIt() {
    var answer = new CountDownLatch(1);
    hosts.add("slow.test", "10.0.0.3");
    hosts.stalled.put("slow.test", answer);
    hosts.stalled.put("10.0.0.2", answer);
    Gatekeeper gatekeeper = gatekeeper("slow.test(rw) 10.1.0.0/16(ro) *.lan.test(rw)");
    try {
      assertThat(access(gatekeeper.nonBlocking(), "10.1.0.1")).isEqualTo("ro");
      assertThat(access(gatekeeper, "10.0.0.1")).isEqualTo("rw");
      assertThat(access(gatekeeper.nonBlocking(), "10.0.0.2")).isEqualTo("would block");
      assertThat(access(gatekeeper, "10.0.0.2")).isEqualTo("BUSY");
      assertThat(access(gatekeeper, "10.0.0.9")).as("it may be slow.test").isEqualTo("BUSY");
      Gatekeeper byAddress = gatekeeper("10.0.0.2(ro)\n/other *.lan.test(rw)").nonBlocking();
      assertThat(byAddress.flavorsFor(InetAddresses.forString("10.0.0.2"))).hasSize(2);
    } finally {
      answer.countDown();
    }
    Eventually.await("its name is known", () -> access(gatekeeper, "10.0.0.2").equals("rw"));
    Eventually.await("the host is known", () -> access(gatekeeper, "10.0.0.3").equals("rw"));
  }

  private Gatekeeper gatekeeper(String clients) {
    Exports exports =
        Exports.parse(List.of(new Exports.Source("exports", "/data " + clients)), names);
    return new Gatekeeper(() -> exports);
  }

  private static String access(Gatekeeper gatekeeper, String client) {
    var origin = new Origin(InetAddresses.forString(client), true, Origin.Channel.NONE);
    try {
      return gatekeeper
          .admit(origin, new Credential.None(), new VolumeName("data"))
          .map(grant -> grant.readOnly() ? "ro" : "rw")
          .orElse("none");
    } catch (WouldBlock e) {
      return "would block";
    } catch (FsException e) {
      return e.error().name();
    }
  }
}
