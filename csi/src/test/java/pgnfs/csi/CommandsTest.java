package pgnfs.csi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.net.HostAndPort;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.UserError;
import pgnfs.csi.node.NodeService;
import pgnfs.csi.rpc.Plugin;
import pgnfs.csi.testing.Caller;
import pgnfs.csi.v1.Nothing;
import picocli.CommandLine.TypeConversionException;

class CommandsTest {
  private final NodeService node =
      new NodeService("node", HostAndPort.fromString("unused:2049"), InstantSource.system());

  @ParameterizedTest
  @CsvSource({
    "10.96.0.7,       10.96.0.7:2049",
    "fd00::7,         [fd00::7]:2049",
    "[fd00::7]:20490, [fd00::7]:20490",
    "files.example,   files.example:2049"
  })
  void serverMayBeAnyAddressOrName(String typed, String meant) {
    assertThat(new NodeCommand.Server().convert(typed)).hasToString(meant);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "$(PGNFS_SERVICE_HOST)", "10.0.0.7:nfs", "10.0.0.7:/data", "[fd00::7"})
  void anythingElseIsNoServer(String typed) {
    assertThatThrownBy(() -> new NodeCommand.Server().convert(typed))
        .isInstanceOf(TypeConversionException.class);
  }

  @Test
  void pluginReplacesASocketThatWasLeftButNoFile(@TempDir Path directory) throws IOException {
    Path socket = directory.resolve("csi.sock");
    ServerSocketChannel.open(StandardProtocolFamily.UNIX)
        .bind(UnixDomainSocketAddress.of(socket))
        .close();
    try (var plugin = new Plugin(socket, node);
        var kubelet = new Caller(socket)) {
      assertThat(kubelet.node().nodeGetInfo(Nothing.getDefaultInstance()).getNodeId())
          .isEqualTo("node");
    }

    Path file = Files.writeString(directory.resolve("file"), "kept");
    assertThatThrownBy(() -> new Plugin(file, node).close()).isInstanceOf(UserError.class);
    assertThat(file).hasContent("kept");
  }
}
