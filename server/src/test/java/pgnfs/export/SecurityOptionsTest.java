package pgnfs.export;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.net.InetAddresses;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgnfs.access.identity.Credential;
import pgnfs.access.identity.Flavor;
import pgnfs.access.identity.Origin;
import pgnfs.access.identity.Origin.Channel;
import pgnfs.base.Bytes;
import pgnfs.base.UserError;
import pgnfs.fs.Caller;
import pgnfs.fs.OwnerNames;
import pgnfs.fs.VolumeName;
import pgnfs.rpc.RpcSecurity;

/** The options sec=, xprtsec=, secure and insecure_locks. */
class SecurityOptionsTest {
  private static final VolumeName DATA = new VolumeName("data");

  private static Exports parse(String text) {
    return Exports.parse(List.of(new Exports.Source("exports", text)));
  }

  private static Origin origin(String address, int port, Channel channel) {
    return Origin.of(new InetSocketAddress(InetAddresses.forString(address), port), channel);
  }

  private static Credential root(Flavor flavor) {
    return switch (flavor) {
      case NONE -> new Credential.None();
      case SYS -> new Credential.Sys(Bytes.EMPTY, Caller.ROOT);
      default -> new Credential.Gss("root@R", flavor, Caller.ROOT, OwnerNames.NONE);
    };
  }

  private static String outcome(Optional<Grant> grant) {
    return grant.map(it -> (it.readOnly() ? "ro " : "rw ") + it.caller().uid()).orElse("refused");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          *(rw)                                        | NONE  | NONE | 700  | rw 65534
          *(rw)                                        | SYS   | MTLS | 700  | rw 65534
          *(rw)                                        | KRB5P | NONE | 2000 | refused
          *(sec=sys)                                   | NONE  | NONE | 700  | refused
          *(sec=krb5i:krb5p,rw,no_root_squash)         | KRB5I | NONE | 2000 | rw 0
          *(rw,sec=krb5i:krb5p)                        | KRB5P | NONE | 2000 | rw 65534
          *(sec=krb5i:krb5p,rw)                        | KRB5  | NONE | 2000 | refused
          *(sec=krb5p,rw)                              | SYS   | MTLS | 700  | refused
          *(sec=krb5p,rw,no_root_squash,sec=sys)       | SYS   | NONE | 700  | ro 65534
          *(sec=krb5p,rw,sec=sys,ro)                   | KRB5P | NONE | 2000 | rw 65534
          *(rw,sec=krb5p,ro,sec=sys)                   | SYS   | NONE | 700  | ro 65534
          -no_root_squash,sec=sys,all_squash *(sec=sys) | SYS  | NONE | 700  | ro 65534
          -sec=krb5p *(rw)                             | KRB5P | NONE | 2000 | rw 65534
          -sec=krb5p *(rw)                             | SYS   | NONE | 700  | refused
          -sec=sys,rw *(sec=krb5p)                     | SYS   | NONE | 700  | refused
          *(xprtsec=tls)                               | SYS   | NONE | 700  | refused
          *(xprtsec=tls)                               | SYS   | TLS  | 700  | ro 65534
          *(xprtsec=tls)                               | SYS   | MTLS | 700  | ro 65534
          *(xprtsec=mtls)                              | SYS   | TLS  | 700  | refused
          *(xprtsec=mtls,sec=krb5p)                    | KRB5P | NONE | 2000 | refused
          *(xprtsec=none:mtls)                         | SYS   | NONE | 700  | ro 65534
          *(rw)                                        | SYS   | NONE | 1024 | refused
          *(rw)                                        | NONE  | NONE | 1024 | refused
          *(xprtsec=mtls)                              | SYS   | MTLS | 1024 | refused
          *(sec=krb5:sys)                              | SYS   | NONE | 1024 | refused
          *(secure)                                    | SYS   | NONE | 1023 | ro 65534
          *(secure)                                    | SYS   | TLS  | 1024 | refused
          *(secure,sec=krb5)                           | KRB5  | NONE | 2000 | ro 65534
          -secure *(insecure)                          | SYS   | NONE | 2000 | ro 65534
          """)
  void ruleDecides(String clients, Flavor flavor, Channel channel, int port, String expected) {
    Exports exports = parse("/data " + clients);
    var gatekeeper = new Gatekeeper(() -> exports);
    Origin origin = origin("10.0.0.1", port, channel);
    assertThat(outcome(gatekeeper.admit(origin, root(flavor), DATA))).isEqualTo(expected);
    assertThat(outcome(admitLock(gatekeeper, origin, root(flavor), DATA))).isEqualTo(expected);
  }

  @Test
  void insecureLocksExcusesTheFlavorAndTheChannelOfLocksAlone() {
    Exports exports = parse("/data *(sec=sys,sec=krb5p,rw,xprtsec=tls,secure,insecure_locks)");
    var gatekeeper = new Gatekeeper(() -> exports);
    Origin plain = origin("10.0.0.1", 700, Channel.NONE);
    Origin unreserved = origin("10.0.0.1", 2000, Channel.NONE);
    assertThat(outcome(admitLock(gatekeeper, plain, root(Flavor.SYS), DATA))).isEqualTo("rw 65534");
    assertThat(gatekeeper.admit(plain, root(Flavor.SYS), DATA)).isEmpty();
    assertThat(admitLock(gatekeeper, unreserved, root(Flavor.SYS), DATA)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          /data 10.0.0.0/24(rw)                    | true
          /data 10.0.0.1(ro) 10.0.0.2(rw)          | true
          /data 10.0.0.1(rw) 10.0.0.2(ro)          | false
          /data 10.0.0.1(rw);/other 10.0.0.2(rw)   | false
          / 10.0.0.1(rw);/data 10.0.0.2(rw)        | false
          /data 10.0.0.1 10.0.0.2(no_root_squash)  | true
          /data 10.0.0.1(no_root_squash) 10.0.0.2  | false
          /data 10.0.0.1 10.0.0.2(all_squash)      | false
          /data 10.0.0.1(anonuid=0) 10.0.0.2       | false
          /data 10.0.0.1 10.0.0.2(sec=krb5)        | false
          /data *(xprtsec=tls)                     | false
          /data 10.0.0.3                           | false
          """)
  void secondMachineCoversTheFirstOnlyWithAllItsRights(String rules, boolean expected) {
    Origin first = origin("10.0.0.1", 700, Channel.TLS);
    Origin second = origin("10.0.0.2", 700, Channel.NONE);
    assertThat(parse(rules.replace(';', '\n')).covers(second, first)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"secure, false", "insecure, true"})
  void unprivilegedCallerCoversItsMachineOnlyIfItIsAdmitted(String option, boolean expected) {
    Origin mount = origin("10.0.0.1", 700, Channel.NONE);
    Origin user = origin("10.0.0.1", 2000, Channel.NONE);
    assertThat(parse("/data *(" + option + ")").covers(user, mount)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"sec=krb5p, FLAVOR", "sec=none, PORT"})
  void clientBehindNatIsSentToKerberosButGetsNoLocks(String option, DenialReason expected) {
    Exports exports = parse("/data *(insecure_locks," + option + ")");
    var gatekeeper = new Gatekeeper(() -> exports);
    Origin origin = origin("10.0.0.1", 2000, Channel.NONE);
    assertThat(
            gatekeeper.judge(origin, root(Flavor.SYS), ExportPath.of(DATA)).orElseThrow().denial())
        .isEqualTo(expected);
    assertThat(admitLock(gatekeeper, origin, root(Flavor.SYS), DATA)).isEmpty();
  }

  @Test
  void descriptionTellsEachFlavorsRights() {
    assertThat(
            parse("/data *(xprtsec=mtls,secure,sec=krb5i:krb5p,rw,sec=sys,all_squash)").describe())
        .containsExactly(
            "Every client that can reach the port may read and write /data with krb5i or krb5p"
                + " over TLS with a certificate, as the user of a ticket but root, who becomes 65534:65534.",
            "Every client that can reach the port may read /data over TLS with a certificate"
                + " from a port below 1024, always as the user 65534:65534.");
  }

  @ParameterizedTest
  @CsvSource({"sec=sys:krb5, --keytab", "xprtsec=tls:mtls, --tls-cert"})
  void ruleThatTheServerCannotKeepIsAMistake(String option, String flag) {
    Exports exports = parse("/data *(" + option + ")");
    assertThatThrownBy(() -> exports.servedBy(RpcSecurity.NONE::offers, RpcSecurity.NONE::offers))
        .isInstanceOf(UserError.class)
        .hasMessageContainingAll("/data", flag);
  }

  private static Optional<Grant> admitLock(
      Gatekeeper gatekeeper, Origin origin, Credential credential, VolumeName volume) {
    return gatekeeper
        .judgeLock(origin, credential, ExportPath.of(volume))
        .filter(verdict -> verdict.denial() == null)
        .map(Verdict::grant);
  }
}
