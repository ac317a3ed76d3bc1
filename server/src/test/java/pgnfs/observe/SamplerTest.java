package pgnfs.observe;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.net.InetAddresses;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.observe.metrics.CallMeters;
import pgnfs.rpc.Peer;
import pgnfs.rpc.RpcCall;
import pgnfs.rpc.RpcProgram;
import pgnfs.rpc.Task;
import pgnfs.testing.ManualTicker;
import pgnfs.xdr.XdrReader;

/** Rates from totals. */
class SamplerTest {
  private static final CallMeters.Totals IDLE = new CallMeters.Totals(0, 0, 0, 0);

  private record Program(Id id) implements RpcProgram {
    @Override
    public Task decode(RpcCall call, XdrReader arguments) {
      return Task.NOTHING;
    }
  }

  private final ManualTicker ticker = new ManualTicker();
  private final Sampler sampler = new Sampler(ticker, InstantSource.fixed(Instant.EPOCH));

  @Test
  void loadIsThatSinceTheLastSample() {
    sample(new CallMeters.Totals(100, 9, 1000, 2000));
    var later = new CallMeters.Totals(120, 10, 1060, 2400);
    assertThat(sample(later).load())
        .isEqualTo(new Report.Sample(Instant.EPOCH, new Rates(10, 30, 200), 0.05));
    assertThat(sample(later).load()).isEqualTo(new Report.Sample(Instant.EPOCH, Rates.NONE, null));
  }

  @Test
  void connectionsOfAnAddressAreOneClient() {
    sample(IDLE, peer(1, 700, 4, 10));
    assertThat(sample(IDLE, peer(1, 700, 4, 14), peer(1, 701, 3, 2)).clients())
        .containsExactly(
            new Report.Client(
                "0.0.0.1", "host\\x1b", List.of("nfs3", "nfs4"), 2, new Rates(3, 30, 300)));
  }

  @Test
  void reconnectionFromTheSamePortGivesNoNegativeRate() {
    sample(IDLE, peer(1, 700, 3, 500));
    assertThat(sample(IDLE, peer(1, 700, 3, 2)).clients().get(0).rates())
        .isEqualTo(new Rates(1, 10, 100));
  }

  @Test
  void onlyTheBusiestClientsAndTheLatestSamplesAreKept() {
    Sampler.Latest latest =
        sample(
            IDLE,
            IntStream.rangeClosed(1, 250).mapToObj(i -> peer(i, 700, 3, i)).toArray(Peer[]::new));
    assertThat(latest.clientCount()).isEqualTo(250);
    assertThat(latest.clients()).hasSize(Sampler.MAX_CLIENTS);
    assertThat(latest.clients().get(0).address()).isEqualTo("0.0.0.250");

    IntStream.range(0, Sampler.MAX_SAMPLES).forEach(i -> sample(IDLE));
    assertThat(sampler.history()).hasSize(Sampler.MAX_SAMPLES);
  }

  private Sampler.Latest sample(CallMeters.Totals totals, Peer... peers) {
    ticker.advance(Duration.ofSeconds(2));
    sampler.sample(totals, List.of(peers));
    return sampler.latest();
  }

  private static Peer peer(int address, int port, int version, long calls) {
    return new Peer(
        new InetSocketAddress(InetAddresses.fromInteger(address), port),
        new Program(new RpcProgram.Id(100_003, version)),
        Bytes.utf8("host\033"),
        calls,
        10 * calls,
        100 * calls,
        /* lastArrival= */ 0);
  }
}
