package pgnfs.nfs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.FileOps.PUTROOTFH;
import static pgnfs.wire.FileOps.lookup;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import pgnfs.nfs4.state.DelegationCounts;
import pgnfs.observe.StateCounts;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Status;

/** This engine shows in the same meters as the native one. */
class MetersTest extends EngineFixture {
  @Test
  void operationsAndStateAreCounted() throws IOException {
    create("file", 0644);
    open(client4(1), "file").lockAll();

    assertThat(List.of(count("nfs3", "CREATE"), count("nfs4", "OPEN"), count("nfs4", "LOCK")))
        .containsOnly(1L);
    assertThat(service.counts()).isEqualTo(new StateCounts(1, 1, 1, 0, DelegationCounts.NONE));
  }

  @Test
  void onlyAVolumeThatAClientAsksForCountsAsRefused() {
    String other = newVolume().name().value();
    export("/" + volume.name() + " 127.0.0.1(rw)");
    Nfs4Client asker = client4(1);
    assertThat(asker.send(PUTROOTFH, lookup(volume.name().value())).status())
        .isEqualTo(Nfs4Status.OK);

    assertThat(asker.send(PUTROOTFH, lookup(other)).status()).isEqualTo(Nfs4Status.NOENT);
    assertFails(ACCES, () -> client.mount("/" + other));

    assertThat(registry.get("pgnfs.refusals").counter().count()).isEqualTo(2);
  }

  private long count(String protocol, String operation) {
    return registry
        .get("pgnfs.operation.duration")
        .tags("protocol", protocol, "operation", operation)
        .timer()
        .count();
  }
}
