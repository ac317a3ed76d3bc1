package pgnfs.cli.service;

import com.google.common.base.Ticker;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import pgnfs.admin.FilePaths;
import pgnfs.db.SideConnection;
import pgnfs.observe.inspect.ClientChoice;
import pgnfs.observe.inspect.Eviction;
import pgnfs.observe.inspect.Evictor;
import pgnfs.observe.inspect.Holdings;
import pgnfs.observe.inspect.Locator;
import pgnfs.observe.inspect.WaitingCall;
import pgnfs.observe.inspect.WaitingCalls;
import pgnfs.testing.TestStorage;

/** What the commands top, locks, opens and evict would find in a service. */
public final class TestHoldings {
  private TestHoldings() {}

  public static Holdings of(TestStorage storage, NfsService service, @Nullable String client) {
    return new Holdings(
        "default",
        service.held().orElseThrow(),
        new Locator(storage.volumes(), new FilePaths(storage.pool()::run)),
        Map.of(),
        ClientChoice.of(client));
  }

  /** Does what evict does without --all. */
  public static List<Eviction> evict(NfsService service, String client) {
    var evictor = new Evictor("default", service.held().orElseThrow(), ClientChoice.of(client));
    return ClientChoice.atMostOne(evictor.machines())
        .map(machine -> evictor.only(machine).evict())
        .orElse(List.of());
  }

  /** Returns the calls that top would list as waiting. */
  public static List<WaitingCall> waiting(TestStorage storage, NfsService service) {
    try (var connection = new SideConnection(storage.pool())) {
      return waits(storage, service, connection).find(100).oldest();
    }
  }

  private static WaitingCalls waits(
      TestStorage storage, NfsService service, SideConnection connection) {
    return new WaitingCalls(
        service::pendingCalls,
        storage.active()::isServing,
        connection,
        new Locator(storage.volumes(), new FilePaths(connection)),
        Ticker.systemTicker());
  }
}
