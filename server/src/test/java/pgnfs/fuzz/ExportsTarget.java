package pgnfs.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Ticker;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.Stream;
import pgnfs.access.identity.Credential;
import pgnfs.access.identity.Origin;
import pgnfs.base.Bytes;
import pgnfs.base.UserError;
import pgnfs.export.Exports;
import pgnfs.export.Gatekeeper;
import pgnfs.export.HostNames;
import pgnfs.export.Hosts;
import pgnfs.fs.VolumeName;

/** Any text is either rules that can be applied and described, or a mistake with a message. */
public final class ExportsTarget {
  static final List<Bytes> SEEDS =
      Stream.of(
              "/data 10.0.0.0/24(rw,no_root_squash) *(ro,all_squash,anonuid=7,anongid=8)\n",
              "# A comment\r\n/ -rw,sync \\\n  192.168.0.0/255.255.0.0 fd00::/8(insecure) [::1] nas web[0-9].*.test\n\"/a\\040b\" 127.0.0.1")
          .map(Bytes::utf8)
          .toList();

  private ExportsTarget() {}

  public static void fuzzerTestOneInput(byte[] input) {
    Exports exports;
    try {
      exports =
          Exports.parse(
              List.of(new Exports.Source("the input", new String(input, StandardCharsets.UTF_8))),
              new HostNames(new Hosts(), Ticker.systemTicker()));
    } catch (UserError e) {
      assertThat(e.getMessage()).isNotBlank();
      return;
    }
    assertThat(exports.describe()).isNotEmpty();
    var gatekeeper = new Gatekeeper(() -> exports);
    InetAddress client = InetAddress.getLoopbackAddress();
    if (gatekeeper
        .admit(
            new Origin(client, true, Origin.Channel.NONE),
            new Credential.None(),
            new VolumeName("data"))
        .isPresent()) {
      assertThat(gatekeeper.admitsAnywhere(client)).isTrue();
    }
  }
}
