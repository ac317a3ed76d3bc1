package pgnfs.nfs4j;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.util.Optional;
import java.util.stream.Stream;
import org.dcache.nfs.ExportTable;
import org.dcache.nfs.FsExport;
import org.jspecify.annotations.Nullable;

/**
 * Shows nfs4j the volumes that the current call may use, each as an export that checks nothing.
 * nfs4j's own checks know no sticky bit and no owner's override, and storage makes them all anyway.
 */
record OpenExports(Namespace namespace) implements ExportTable {
  /** Lets AUTH_NONE through, which the export rules squash. It is never advertised. */
  private static final FsExport ANY = export("/", "*", FsExport.Sec.NONE);

  @Override
  public Stream<FsExport> exports() {
    try {
      return namespace.visible().stream().flatMap(volume -> find(volume.name().value()).stream());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public Stream<FsExport> exports(InetAddress client) {
    return exports();
  }

  @Override
  public @Nullable FsExport getExport(String path, InetAddress client) {
    String name =
        requireNonNull(Iterables.getFirst(Splitter.on('/').omitEmptyStrings().split(path), ""));
    return namespace.admits(name) ? find(name).orElse(null) : null;
  }

  /** The index in a handle is not signed, so nothing depends on it. */
  @Override
  public FsExport getExport(int index, InetAddress client) {
    return ANY;
  }

  private Optional<FsExport> find(String name) {
    return namespace.admittedAs(name).map(clients -> export("/" + name, clients, FsExport.Sec.SYS));
  }

  private static FsExport export(String path, String clients, FsExport.Sec flavor) {
    // nfs4j only lists the clients, and refuses a pattern that has brackets.
    var builder =
        new FsExport.FsExportBuilder()
            .forClient(clients.replaceAll("\\[.+?]", "?"))
            .withSec(flavor);
    try {
      return builder.rw().trusted().withAllRoot().withoutPnfs().build(path);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
