package pgnfs.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.net.InetAddresses;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

/** The flags for logs and the HTTP port, as people type them. */
class MonitoringFlagsTest {
  @ParameterizedTest
  @CsvSource({
    "0.0.0.0, 127.0.0.1",
    "::, 127.0.0.1",
    "192.0.2.1, 127.0.0.1",
    "127.0.0.9, 127.0.0.9"
  })
  void httpPortThatNobodyNamedIsForThisMachineOnly(String bind, String listening) {
    assertThat(HttpOptions.standardAddress(InetAddresses.forString(bind)))
        .isEqualTo(new InetSocketAddress(listening, 9049));
  }

  @ParameterizedTest
  @CsvSource({"200ms, 200", "50 MS, 50", "2s, 2000", "1m, 60000", "off, 0"})
  void thresholdOfSlowOperationsTakesAnyUnit(String text, long millis) {
    LogOptions options = CommandLine.populateCommand(new LogOptions(), "--slow-operation=" + text);
    assertThat(options.slowOperation()).isEqualTo(Duration.ofMillis(millis));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          --slow-operation=200 | such as 200ms or 2s, or off
          --log-format=xml     | text or json
          --log-level=loud     | error, warn, info or debug
          --http-port=-1       | from 0 to 65535, or off
          """)
  void mistakeIsAnsweredWithWhatWouldDo(String flag, String hint) {
    Object options = flag.startsWith("--http") ? new HttpOptions() : new LogOptions();
    assertThatThrownBy(() -> Values.register(new CommandLine(options)).parseArgs(flag))
        .hasMessageContaining(hint);
  }
}
