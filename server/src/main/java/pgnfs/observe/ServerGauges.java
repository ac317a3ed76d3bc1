package pgnfs.observe;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import pgnfs.base.Wait;
import pgnfs.export.ExportsInForce;
import pgnfs.nfs4.state.DelegationCounts;

/**
 * The gauges of a process's state and clients. Those of clients are zero while it does not serve.
 */
record ServerGauges(MeterRegistry registry) {
  void register(Identity identity, Lifecycle process, ExportsInForce exports) {
    for (State state : State.values()) {
      Tags tags = Tags.of("server", identity.server(), "state", state.label());
      flag("state", "1 for the state that the process is in", tags, () -> process.state() == state);
    }
    Tags build =
        Tags.of(
            "server",
            identity.server(),
            "version",
            identity.version(),
            "engine",
            identity.engine());
    flag("build.info", "Always 1; its labels say what runs", build, () -> true);
    flag(
        "exports.reload.failed",
        "1 if the last reload left the old export rules in force",
        Tags.empty(),
        exports::lastReloadFailed);
    flag(
        "grace.active",
        "1 while clients may reclaim their state after a restart",
        Tags.empty(),
        process::isInGrace);
    count("connections", "Open connections that have carried a call", () -> process.peers().size());
    count(
        "clients",
        "Addresses that those connections come from",
        () -> process.peers().stream().map(peer -> peer.address().getAddress()).distinct().count());
    count("nfs4.clients", "NFSv4 clients that have a client id", () -> process.counts().clients());
    count("opens", "Opens of NFSv4 clients", () -> process.counts().opens());
    count("locks", "Locked byte ranges", () -> process.counts().locks());
    count("lock.waiters", "Requests that wait for a lock", () -> process.counts().lockWaiters());
    registerDelegations(process);
    Gauge.builder("pgnfs.oldest.call.age", () -> oldestCallSeconds(process))
        .description("How long the oldest call that is unanswered or being retried has waited")
        .baseUnit("seconds")
        .register(registry);
  }

  /** A grace period has a gauge of its own, and would otherwise raise the alert at each restart. */
  private static double oldestCallSeconds(Lifecycle process) {
    return process.pendingCalls().stream()
        .filter(call -> call.obstacle() != Wait.Kind.GRACE)
        .mapToDouble(call -> call.nanos() / 1e9)
        .reduce(0, Math::max);
  }

  private void registerDelegations(Lifecycle process) {
    held("read", () -> process.counts().delegations().read());
    held("write", () -> process.counts().delegations().write());
    total("grants", "Delegations that were granted", process, DelegationCounts::granted);
    total("recalls", "Delegations that were recalled", process, DelegationCounts::recalled);
    total("revocations", "Delegations that were taken away", process, DelegationCounts::revoked);
  }

  private void held(String kind, Supplier<Number> value) {
    Gauge.builder("pgnfs.delegations", value)
        .description("Delegations that clients hold")
        .tag("kind", kind)
        .register(registry);
  }

  private void total(
      String name, String description, Lifecycle process, ToLongFunction<DelegationCounts> value) {
    FunctionCounter.builder(
            "pgnfs.delegation." + name,
            process,
            each -> value.applyAsLong(each.counts().delegations()))
        .description(description)
        .register(registry);
  }

  private void flag(String name, String description, Tags tags, BooleanSupplier isSet) {
    Gauge.builder("pgnfs." + name, () -> isSet.getAsBoolean() ? 1 : 0)
        .description(description)
        .tags(tags)
        .register(registry);
  }

  private void count(String name, String description, Supplier<Number> value) {
    Gauge.builder("pgnfs." + name, value).description(description).register(registry);
  }
}
