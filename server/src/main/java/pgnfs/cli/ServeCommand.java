package pgnfs.cli;

import com.google.common.base.Ascii;
import com.google.common.net.InetAddresses;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;
import pgnfs.admin.Catalog;
import pgnfs.admin.VolumeSummary;
import pgnfs.base.Console;
import pgnfs.cli.service.Engine;
import pgnfs.cli.service.NfsService;
import pgnfs.cli.service.PortmapSettings;
import pgnfs.cli.service.ServiceSettings;
import pgnfs.db.Database;
import pgnfs.embedded.EmbeddedDatabase;
import pgnfs.engine.StorageSettings;
import pgnfs.export.Exports;
import pgnfs.export.ExportsInForce;
import pgnfs.maintenance.MaintenanceSettings;
import pgnfs.nfs4.state.DelegationMode;
import pgnfs.observe.Identity;
import pgnfs.observe.Monitor;
import pgnfs.observe.log.Addresses;
import pgnfs.observe.metrics.CallMeters;
import pgnfs.rpc.RpcSecurity;
import pgnfs.volume.ActiveStorage;
import pgnfs.write.Durability;
import pgnfs.write.Journal;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * Serves until told to stop. Things close in the reverse of the order they opened in: the port
 * first, so that nothing new arrives, then storage, which flushes, and the database last.
 */
@Command(
    name = "serve",
    description =
        "Serve this server's volumes over NFS. The first start creates the volume 'data'.")
final class ServeCommand implements Runnable {
  @Mixin private final DatabaseOptions databaseOptions = new DatabaseOptions();

  @Option(
      names = "--bind",
      paramLabel = "ADDRESS",
      description = "The address to listen on; 0.0.0.0 or :: for all (default: 127.0.0.1).")
  private InetAddress bind = InetAddresses.forString("127.0.0.1");

  @Option(
      names = "--port",
      paramLabel = "PORT",
      converter = Values.Port.class,
      description = "The TCP port for NFS, MOUNT and locks; 0 picks a free one (default: 2049).")
  private int port = ServiceSettings.STANDARD_PORT;

  @Mixin private final HttpOptions httpOptions = new HttpOptions();

  @Mixin private final PortmapOptions portmapOptions = new PortmapOptions();

  @Mixin private final ExportOptions exportOptions = new ExportOptions();

  @Mixin private final SecurityOptions securityOptions = new SecurityOptions();

  @Option(
      names = "--name",
      paramLabel = "NAME",
      converter = Values.ServerName.class,
      description =
          "This server's name. One process is active for a name, and others wait (default: default).")
  private String name = ServiceSettings.DEFAULT_NAME;

  @Option(
      names = "--durability",
      paramLabel = "MODE",
      description =
          "strict answers a change once it is on disk; relaxed may lose the last moments of changes that no client synced (default: strict).")
  private Durability durability = Durability.STRICT;

  @Option(
      names = "--lease",
      paramLabel = "TIME",
      converter = Values.Lease.class,
      description =
          "How long a silent NFSv4 client is sure to keep its locks, and a third of the longest wait for clients after a restart (default: 30s).")
  private Duration lease = Duration.ofSeconds(30);

  @Option(
      names = "--delegations",
      paramLabel = "KIND",
      description =
          "Which files NFSv4.1 and 4.2 clients may open and lock by themselves while nobody else uses them: off, those they read, or also those they write (default: read).")
  private DelegationMode delegations = DelegationMode.READ;

  @Option(
      names = "--engine",
      paramLabel = "ENGINE",
      description = "native, or nfs4j in a jar that was built with it (default: native).")
  private Engine.Name engine = Engine.Name.NATIVE;

  @Mixin private final MemoryOptions memoryOptions = new MemoryOptions();

  @Option(
      names = "--pool-size",
      paramLabel = "N",
      converter = Values.PoolSize.class,
      description = "The size of the pool of database connections (default: 10).")
  private int poolSize = 10;

  @Option(
      names = "--vacuum-interval",
      paramLabel = "TIME",
      description = "How often to vacuum all tables, or off to run no VACUUM at all (default: 1d).")
  private Duration vacuumInterval = MaintenanceSettings.DEFAULT.vacuumInterval();

  @Option(
      names = "--wait-for-database",
      fallbackValue = "true",
      description =
          "Wait, instead of failing, while the database is away or read-only, or an older pgnfs serves from it.")
  private boolean waitForDatabase;

  @Mixin private final LogOptions logOptions = new LogOptions();

  private final Shutdown shutdown;

  ServeCommand(Shutdown shutdown) {
    this.shutdown = shutdown;
  }

  @Override
  public void run() {
    logOptions.apply();
    Engine.named(engine); // A jar without the engine says so before it opens a database.
    try (RpcSecurity security = securityOptions.load(engine)) {
      Supplier<Exports> loader =
          () -> exportOptions.load().servedBy(security::offers, security::offers);
      serve(new ExportsInForce(loader), security);
    }
  }

  private void serve(ExportsInForce exports, RpcSecurity security) {
    MemoryOptions.Budget memory = memoryOptions.budget(Runtime.getRuntime().maxMemory());
    shutdown.listen();
    if (!Hangup.handle(exports::reload) && exportOptions.hasFile()) {
      LoggerFactory.getLogger(ServeCommand.class)
          .warn("SIGHUP cannot reload the exports, as this process ignores it; nohup does that.");
    }
    var identity = Identity.ofThisProcess(name, Ascii.toLowerCase(engine.name()));
    try (var monitor = new Monitor(identity, exports, logOptions.slowOperation());
        HttpPort http = httpOptions.open(bind, monitor.routes());
        ChosenDatabase chosen = databaseOptions.openOrCreate()) {
      chosen.embedded().ifPresent(EmbeddedDatabase::supervise);
      var settings =
          new StorageSettings(
              name,
              durability,
              memory.caches(),
              memory.writeBuffer(),
              Journal.Limits.DEFAULT,
              InstantSource.system(),
              new MaintenanceSettings(true, vacuumInterval),
              monitor.registry());
      var loop =
          new ServeLoop(
              shutdown,
              monitor,
              http,
              storage -> listen(storage, exports, security, monitor.calls()),
              (service, volumes) ->
                  describe(service, chosen.description(), volumes, exports.get()));
      // A database that has answered once is always waited for after that.
      try (Database database = loop.await(waitForDatabase, () -> chosen.connect(poolSize))) {
        loop.await(
            waitForDatabase,
            () -> {
              new Catalog(database, settings.clock()).requireWritable();
              return true;
            });
        loop.run(database, settings);
      }
    } catch (InterruptedException e) {
      Console.say("Stopped while waiting.");
      return;
    }
    Console.say("Stopped.");
  }

  private NfsService listen(
      ActiveStorage storage, Supplier<Exports> exports, RpcSecurity security, CallMeters meters) {
    var address = new InetSocketAddress(bind, port);
    try {
      PortmapSettings portmap = portmapOptions.settings(address, exportOptions.hasRules());
      long heap = Runtime.getRuntime().maxMemory();
      var settings =
          new ServiceSettings(
              address, name, exports, lease, delegations, heap, portmap, meters, security);
      return new NfsService(storage, settings, storage.servingTime(), Engine.named(engine));

    } catch (IOException e) {
      throw Addresses.unavailable("on " + Addresses.format(address), e, "--port or --bind");
    }
  }

  private String describe(
      NfsService service, String database, List<VolumeSummary> volumes, Exports exports) {
    InetSocketAddress address = service.address();
    var text = new StringJoiner("\n");
    text.add("Serving NFS on " + Addresses.format(address) + " from " + database + ".");
    exports.describe().forEach(text::add);
    service.advertisement().describe().forEach(text::add);
    Optional<VolumeSummary> oldest =
        volumes.stream()
            .filter(volume -> volume.server().equals(name) && volume.claim() == null)
            .min(Comparator.comparing(VolumeSummary::created));
    if (oldest.isEmpty()) {
      text.add("It has no volume yet. Make one with:");
      text.add("  pgnfs volume create NAME --server " + name);
    } else {
      var mount = new MountCommandLine(address, oldest.get().name(), exportOptions.hasRules());
      text.add("Mount it with:").add("  " + mount.plain());
      text.add("or, for NFSv3:")
          .add("  " + mount.version3(service.advertisement().hasPortmapper()));
    }
    return text.toString();
  }
}
