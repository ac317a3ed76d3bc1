package pgnfs.csi;

import io.grpc.BindableService;
import java.nio.file.Path;
import pgnfs.base.Console;
import pgnfs.cli.LogSettings;
import pgnfs.csi.rpc.Plugin;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The flags that both plugins have. */
final class PluginOptions extends LogSettings {
  @Option(
      names = "--endpoint",
      paramLabel = "unix://PATH",
      converter = Socket.class,
      description = "The socket to listen on (default: unix:///csi/csi.sock).")
  private Path socket = Path.of("/csi/csi.sock");

  /** Serves until a signal ends the process. Every call may be cut short, so nothing is drained. */
  void serve(BindableService service) throws InterruptedException {
    apply();
    try (var plugin = new Plugin(socket, service)) {
      Console.say("Listening on " + socket + ".");
      plugin.awaitEnd();
    }
  }

  static final class Socket implements ITypeConverter<Path> {
    @Override
    public Path convert(String text) {
      String path = text.replaceFirst("^unix:(//)?", "");
      if (!path.startsWith("/")) {
        throw new TypeConversionException(
            "expected unix:// and an absolute path, not '" + text + "'");
      }
      return Path.of(path);
    }
  }
}
