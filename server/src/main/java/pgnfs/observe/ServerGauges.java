package pgnfs.observe;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import pgnfs.export.ExportsInForce;

/**
 * The gauges of a process's state and clients. Those of clients are zero while it does not serve.
 */
record ServerGauges(Identity identity, Lifecycle lifecycle, ExportsInForce exports)
    implements MeterBinder {
  @Override
  public void bindTo(MeterRegistry registry) {
    Stream.concat(ofProcess(), ofClients()).forEach(gauge -> gauge.register(registry));
  }

  private Stream<Gauge.Builder<Supplier<Number>>> ofProcess() {
    Tags server = Tags.of("server", identity.server());
    return Stream.concat(
        Stream.of(State.values())
            .map(
                state ->
                    flag(
                            "state",
                            "1 for the state that the process is in",
                            () -> lifecycle.state() == state)
                        .tags(server.and("state", state.label()))),
        Stream.of(
            gauge("build.info", "Always 1; its labels say what runs", () -> 1)
                .tags(server.and("version", identity.version(), "engine", identity.engine())),
            flag(
                "exports.reload.failed",
                "1 if the last reload left the old export rules in force",
                exports::lastReloadFailed)));
  }

  private Stream<Gauge.Builder<Supplier<Number>>> ofClients() {
    return Stream.of(
        gauge(
            "connections",
            "Open connections that have carried a call",
            () -> lifecycle.peers().size()),
        gauge(
            "clients",
            "Addresses that those connections come from",
            () ->
                lifecycle.peers().stream()
                    .map(peer -> peer.address().getAddress())
                    .distinct()
                    .count()),
        gauge(
            "nfs4.clients",
            "NFSv4 clients that have a client id",
            () -> lifecycle.counts().clients()),
        gauge("opens", "Opens of NFSv4 clients", () -> lifecycle.counts().opens()),
        gauge("locks", "Locked byte ranges", () -> lifecycle.counts().locks()),
        gauge(
            "lock.waiters",
            "Requests that wait for a lock",
            () -> lifecycle.counts().lockWaiters()),
        flag(
            "grace.active",
            "1 while clients may reclaim their state after a restart",
            lifecycle::isInGrace));
  }

  private static Gauge.Builder<Supplier<Number>> flag(
      String name, String description, BooleanSupplier isSet) {
    return gauge(name, description, () -> isSet.getAsBoolean() ? 1 : 0);
  }

  private static Gauge.Builder<Supplier<Number>> gauge(
      String name, String description, Supplier<Number> value) {
    return Gauge.builder("pgnfs." + name, value).description(description);
  }
}
