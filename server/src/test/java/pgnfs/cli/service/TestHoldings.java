package pgnfs.cli.service;

import java.util.Set;
import org.jspecify.annotations.Nullable;
import pgnfs.admin.FilePaths;
import pgnfs.observe.inspect.Holdings;
import pgnfs.observe.inspect.Locator;
import pgnfs.testing.TestStorage;

/** What the commands locks, opens and evict would find in a service. */
public final class TestHoldings {
  private TestHoldings() {}

  public static Holdings of(TestStorage storage, NfsService service, @Nullable String client) {
    return new Holdings(
        "default",
        service.held().orElseThrow(),
        new Locator(storage.volumes(), new FilePaths(storage.pool()::run)),
        Set.of(),
        Holdings.choosing(client));
  }
}
