package pgnfs.export;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.net.InetAddresses;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.access.identity.Credential;
import pgnfs.access.identity.Origin;
import pgnfs.base.Bytes;
import pgnfs.base.UserError;
import pgnfs.fs.Caller;
import pgnfs.fs.VolumeName;
import pgnfs.testing.ManualTicker;

class ExportsTest {
  private static final Caller USER = new Caller(1000, 100, List.of(0, 27));
  private static final Caller NOBODY = Caller.of(65_534, 65_534);

  private static Exports parse(String text) {
    return Exports.parse(
        List.of(new Exports.Source("exports", text)),
        new HostNames(new Hosts(), new ManualTicker()));
  }

  private static Optional<Grant> admit(Exports exports, String client, String volume, Caller user) {
    return new Gatekeeper(() -> exports)
        .admit(
            new Origin(InetAddresses.forString(client), true, Origin.Channel.NONE),
            new Credential.Sys(Bytes.EMPTY, user),
            new VolumeName(volume));
  }

  private static String access(Exports exports, String client, String volume) {
    return admit(exports, client, volume, USER)
        .map(grant -> grant.readOnly() ? "ro" : "rw")
        .orElse("none");
  }

  private static Caller identity(String options, Caller user) {
    return admit(parse("/ *(" + options + ")"), "10.0.0.1", "data", user).orElseThrow().caller();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          /data 10.0.0.1                               | 10.0.0.1        | ro
          /data 10.0.0.1(rw)                           | 10.0.0.2        | none
          /other *(rw)                                 | 10.0.0.1        | none
          / *(rw)                                      | 2001:db8::1     | rw
          /data/ 10.0.0.0/23(rw)                       | 10.0.1.255      | rw
          /data 10.0.0.0/23(rw)                        | 10.0.2.0        | none
          /data 192.168.7.9/255.255.252.0(rw)          | 192.168.4.1     | rw
          /data 0.0.0.0/0(rw)                          | ::1             | none
          /data 2001:db8::/33(rw)                      | 2001:db8:7fff:: | rw
          /data 2001:db8::/33(rw)                      | 2001:db8:8000:: | none
          /data [2001:db8::1](rw)                      | 2001:db8::1     | rw
          /data ::ffff:10.0.0.0/104(rw)                | 10.9.9.9        | rw
          /data 10.0.0.0/8(rw)                         | ::ffff:10.0.0.1 | rw
          /data *(rw) 10.0.0.0/8(ro)                   | 10.0.0.1        | ro
          /data 10.0.0.0/8(ro) 10.0.0.1(rw)            | 10.0.0.1        | rw
          /data 10.0.0.0/24(rw) 10.0.0.0/8(ro)         | 10.0.0.1        | rw
          /data -rw 10.0.0.1 10.0.0.2(ro)              | 10.0.0.1        | rw
          /data -rw 10.0.0.1 10.0.0.2(ro)              | 10.0.0.2        | ro
          /data *(rw,sync,no_subtree_check,insecure)   | 10.0.0.1        | rw
          /data *(mp,nordirplus,pnfs,acl,fsid=0,rw)    | 10.0.0.1        | rw
          //d\\141ta/. *(fsid=6f:1c-aa,mountpoint=/x)   | 10.0.0.1        | ro
          /data *(sec=sys,fsid=7,async,rw)             | 10.0.0.1        | rw
          """)
  void ruleDecidesAccess(String line, String client, String expected) {
    assertThat(access(parse(line), client, "data")).isEqualTo(expected);
  }

  @Test
  void narrowerClientWinsAndThenTheNamedVolume() {
    Exports exports = parse("/ *(rw) 10.0.0.1(rw)\n/data *(ro)");
    assertThat(access(exports, "10.0.0.1", "data")).isEqualTo("rw");
    assertThat(access(exports, "10.0.0.2", "data")).isEqualTo("ro");
    assertThat(access(exports, "10.0.0.2", "other")).isEqualTo("rw");
  }

  @Test
  void fileFromAnyEditorIsRead() {
    Exports exports =
        parse(
            "\uFEFF# it's \"ours\r\n\r\n\"/data\"\t-rw 10.0.0.1\\\r\n  10.0.0.2 # “Old”:\u2028 10.0.0.3 \uFFFD\\\r\n"
                + "/other 10.0.0.1 \\");
    assertThat(access(exports, "10.0.0.2", "data")).isEqualTo("rw");
    assertThat(access(exports, "10.0.0.3", "data")).isEqualTo("none");
    assertThat(access(exports, "10.0.0.1", "other")).isEqualTo("ro");
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-16", "UTF-16LE", "UTF-16BE", "UTF-32", "windows-1252"})
  void otherEncodingIsNamed(Charset encoding) {
    byte[] file = "# Ours\n/data\u00A0*(rw)".getBytes(encoding);
    assertThatThrownBy(() -> parse(new String(file, StandardCharsets.UTF_8)))
        .hasMessageContaining("not UTF-8");
  }

  @Test
  void rootIsSquashedUnlessTheRuleSaysOtherwise() {
    assertThat(identity("", Caller.ROOT)).isEqualTo(NOBODY);
    assertThat(identity("anongid=5", USER)).isEqualTo(new Caller(1000, 100, List.of(5, 27)));
    assertThat(identity("no_root_squash", Caller.ROOT)).isEqualTo(Caller.ROOT);
    assertThat(identity("no_root_squash", Caller.of(-1, -1))).isEqualTo(NOBODY);
  }

  @Test
  void allSquashDropsEveryGroup() {
    assertThat(identity("all_squash,anonuid=4294967294,anongid=-2", USER))
        .isEqualTo(Caller.of(-2, -2));
  }

  @Test
  void defaultAdmitsOnlyLoopback() {
    Exports exports = Exports.loopbackOnly();
    assertThat(admit(exports, "127.0.0.9", "any", Caller.ROOT))
        .contains(new Grant(Caller.ROOT, false));
    assertThat(access(exports, "::1", "any")).isEqualTo("rw");
    assertThat(access(exports, "10.0.0.1", "any")).isEqualTo("none");
  }

  @Test
  void fileWithoutRulesAdmitsNobody() {
    assertThat(access(parse("# /data *(rw)"), "127.0.0.1", "data")).isEqualTo("none");
  }

  @Test
  void descriptionSaysWhoIsTrusted() {
    assertThat(
            parse(
                    "/data 10.0.0.9/8(rw) ::1(no_root_squash) 127.0.0.1(insecure)\n/ *(all_squash,insecure)")
                .describe())
        .containsExactly(
            "Every client in 10.0.0.0/8 may read and write /data from a port below 1024,"
                + " as any user but root, who becomes 65534:65534.",
            "Local mounts, root and pgnfs's own user (::1) may read /data, as any user, root included.",
            "Every local user (127.0.0.1) may read /data, as any user but root, who becomes 65534:65534.",
            "Every client that can reach the port may read every volume,"
                + " always as the user 65534:65534.");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          /data 10.0.0.1 (rw)                   | remove the space
          /data 10.0.0.1(rw, sync)              | has no spaces
          /data                                 | has no client
          /data -rw                             | has no client
          data *                                | neither / nor /VOLUME
          /data/../etc *                        | has ..
          /data/a\\000 *                        | no directory can have
          "/data *                              | quote is not closed
          /data nas..test(rw)                   | nor a host name
          /data 10.0.0.1 rw                     | is an option
          /data web[9-0].test                   | runs backwards
          /data *a*b*c*.test                    | at most three
          /data gss/krb5(rw)                    | write *(sec=krb5)
          /data *(refer=/x@nas)                 | unknown or not supported
          /data *(squash_uids=0-9)              | unknown or not supported
          /data 10.0.0.*(rw)                    | has a wildcard
          /data @staff(rw)                      | is a netgroup
          /data 10.0.0.256                      | not a valid address
          /data fe80::1%eth0                    | not a valid address
          /data 10.0.0.0/33                     | from 0 to 32
          /data 10.0.0.0/255.0.255.0            | nor a netmask
          /data *(rww)                          | "rww" is unknown
          /data *(sec=krb4)                     | needs some of none, sys, krb5, krb5i, krb5p
          /data *(sec=)                         | needs some of
          /data *(sec=sys,sec=krb5:sys)         | sys is named twice
          /data *(xprtsec=ssl)                  | needs some of none, tls, mtls
          /data *(fsid=one)                     | needs a number, a UUID or root
          /data *(anonuid=bob)                  | needs a number
          /data *(anongid=4294967296)           | needs a number
          /data 10.0.0.1,10.0.0.2(rw)           | put spaces between clients
          /data 10.0.0.1(rw), 10.0.0.2(rw)      | put spaces between clients
          /data 10.0.0.0/8;::1                  | put spaces between clients
          /data\u00A0*(rw)                      | no-break space
          “/data” *(rw)                         | curly quote
          /data –rw *                           | en dash
          /data '*(rw)'                         | single quotes
          /data *(rw)\u200B                     | zero width space
          /data *(ro) *(rw)                     | would never apply
          /data 10.0.0.0/8(rw) 10.1.0.0/16(ro)  | would never apply
          """)
  void mistakeIsNamedWithItsLine(String line, String explanation) {
    assertThatThrownBy(() -> parse("# first\n/fine \\\n *\n" + line))
        .isInstanceOf(UserError.class)
        .hasMessageStartingWith("In exports, line 4: ")
        .hasMessageContaining(explanation);
  }
}
