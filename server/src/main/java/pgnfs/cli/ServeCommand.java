package pgnfs.cli;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.net.InetAddresses;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import pgnfs.embedded.EmbeddedDatabase;
import pgnfs.export.Exports;
import pgnfs.log.Logs;
import pgnfs.postgres.Catalog;
import pgnfs.postgres.Database;
import pgnfs.postgres.SetupException;
import pgnfs.postgres.VolumeSummary;
import pgnfs.service.Advertisement;
import pgnfs.service.NfsService;
import pgnfs.service.ServiceSettings;
import pgnfs.status.Routes;
import pgnfs.status.State;
import pgnfs.volume.ActiveStorage;
import pgnfs.volume.Durability;
import pgnfs.volume.StorageSettings;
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
  static final String DEFAULT_NAME = "default";
  static final int STANDARD_PORT = 2049;
  private static final Duration RETRY_PAUSE = Duration.ofMillis(500);

  @Mixin private final DatabaseOptions databaseOptions = new DatabaseOptions();

  @Option(
      names = "--bind",
      paramLabel = "ADDRESS",
      converter = Values.Address.class,
      description = "The address to listen on; 0.0.0.0 or :: for all (default: 127.0.0.1).")
  private InetAddress bind = InetAddresses.forString("127.0.0.1");

  @Option(
      names = "--port",
      paramLabel = "PORT",
      converter = Values.Port.class,
      description = "The TCP port for NFS, MOUNT and locks; 0 picks a free one (default: 2049).")
  private int port = STANDARD_PORT;

  @Mixin private final HttpOptions httpOptions = new HttpOptions();

  @Mixin private final PortmapOptions portmapOptions = new PortmapOptions();

  @Mixin private final ExportOptions exportOptions = new ExportOptions();

  @Option(
      names = "--name",
      paramLabel = "NAME",
      converter = Values.ServerName.class,
      description =
          "This server's name. One process is active for a name, and others wait (default: default).")
  private String name = DEFAULT_NAME;

  @Option(
      names = "--durability",
      paramLabel = "MODE",
      converter = Values.DurabilityName.class,
      description =
          "strict answers a change once it is on disk; relaxed may lose the last moments of changes that no client synced (default: strict).")
  private Durability durability = Durability.STRICT;

  @Option(
      names = "--lease",
      paramLabel = "TIME",
      converter = Values.Lease.class,
      description =
          "How long a silent NFSv4 client is sure to keep its locks, and the longest wait for clients after a restart (default: 30s).")
  private Duration lease = Duration.ofSeconds(30);

  @Mixin private final EngineOptions engineOptions = new EngineOptions();

  @Mixin private final MemoryOptions memoryOptions = new MemoryOptions();

  @Option(
      names = "--pool-size",
      paramLabel = "N",
      converter = Values.PoolSize.class,
      description = "The size of the pool of database connections (default: 10).")
  private int poolSize = 10;

  @Option(
      names = "--wait-for-database",
      fallbackValue = "true",
      description = "Wait for a database that cannot be reached at the start, instead of failing.")
  private boolean waitForDatabase;

  @Mixin private final LogOptions logOptions = new LogOptions();

  private final Shutdown shutdown;
  private volatile State state = State.STARTING;

  ServeCommand(Shutdown shutdown) {
    this.shutdown = shutdown;
  }

  @Override
  public void run() {
    logOptions.apply();
    Exports exports = exportOptions.load();
    engineOptions.load(); // A jar without the engine says so before it opens a database.
    MemoryOptions.Budget memory = memoryOptions.budget(Runtime.getRuntime().maxMemory());
    var settings =
        new StorageSettings(
            name, durability, memory.caches(), memory.writeBuffer(), InstantSource.system());
    shutdown.listen();
    try (HttpPort http = httpOptions.open(bind, Routes.of(() -> state));
        ChosenDatabase chosen = databaseOptions.open()) {
      chosen.embedded().ifPresent(EmbeddedDatabase::supervise);
      // A database that has answered once is always waited for after that.
      try (Database database =
          await(http, waitForDatabase, () -> Database.open(chosen.address(), poolSize))) {
        while (!shutdown.requested().isDone()) {
          serveUntilReplaced(http, database, chosen.description(), settings, exports);
        }
      }
    } catch (InterruptedException e) {
      Logs.say("Stopped while waiting.");
      return;
    }
    Logs.say("Stopped.");
  }

  private void serveUntilReplaced(
      HttpPort http,
      Database database,
      String description,
      StorageSettings settings,
      Exports exports)
      throws InterruptedException {
    Consumer<String> onWaiting =
        holder -> {
          state = State.STANDING_BY;
          http.announce();
          Logs.say("Waiting to take over the server '" + name + "' from " + holder + ".");
        };
    var catalog = new Catalog(database, settings.clock());
    try (ActiveStorage storage =
            await(http, true, () -> ActiveStorage.await(database, settings, onWaiting));
        NfsService service = listen(storage, exports)) {
      List<VolumeSummary> volumes = await(http, true, catalog::list);
      state = State.SERVING;
      http.announce();
      announce(service, description, volumes, exports);
      CompletableFuture.anyOf(storage.replaced(), shutdown.requested()).join();
      state = shutdown.requested().isDone() ? State.STOPPING : State.STANDING_BY;
      if (storage.replaced().isDone()) {
        Logs.say("Another process has taken over the server '" + name + "'.");
      }
    }
  }

  /** Runs a step that a request to stop may interrupt; if patient, until the database answers. */
  private <T> T await(HttpPort http, boolean patient, Shutdown.Wait<T> step)
      throws InterruptedException {
    return shutdown.interruptibly(
        () -> {
          for (boolean told = false; ; told = true) {
            try {
              return step.get();
            } catch (SetupException e) {
              if (!patient || !e.isUnreachable()) {
                throw e;
              }
              if (!told) {
                state = State.WAITING_FOR_DATABASE;
                http.announce();
                Logs.say(e.getMessage() + " Waiting for it.");
              }
            }
            Thread.sleep(RETRY_PAUSE.toMillis());
          }
        });
  }

  private NfsService listen(ActiveStorage storage, Exports exports) {
    var address = new InetSocketAddress(bind, port);
    try {
      long heap = Runtime.getRuntime().maxMemory();
      return NfsService.start(
          storage,
          new ServiceSettings(
              address,
              name,
              () -> exports,
              lease,
              heap,
              portmapOptions.settings(address, exportOptions.hasRules())),
          storage.servingTime(),
          engineOptions.load());
    } catch (Advertisement.PortUnavailable e) {
      throw new SetupException(requireNonNull(e.getMessage()));
    } catch (IOException e) {
      throw new SetupException(
          "Cannot listen on %s (%s): choose another --port or --bind."
              .formatted(Values.formatAddress(address), Throwables.getRootCause(e).getMessage()));
    }
  }

  private void announce(
      NfsService service, String database, List<VolumeSummary> volumes, Exports exports) {
    InetSocketAddress address = service.address();
    var text = new StringJoiner("\n");
    text.add("Serving NFS on " + Values.formatAddress(address) + " from " + database + ".");
    exports.describe().forEach(text::add);
    service.advertisement().describe().forEach(text::add);
    volumes.stream()
        .filter(volume -> volume.server().equals(name))
        .min(Comparator.comparing(VolumeSummary::created))
        .map(volume -> new MountCommandLine(address, volume.name(), exportOptions.hasRules()))
        .ifPresentOrElse(
            mount ->
                text.add("Mount it with:")
                    .add("  " + mount.plain())
                    .add("or, for NFSv3:")
                    .add("  " + mount.version3(service.advertisement().hasPortmapper())),
            () ->
                text.add("It has no volume yet. Make one with:")
                    .add("  pgnfs volume create NAME --server " + name));
    Logs.say(text.toString());
  }
}
