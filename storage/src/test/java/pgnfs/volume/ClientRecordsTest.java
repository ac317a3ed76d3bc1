package pgnfs.volume;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.base.Bytes;
import pgnfs.fs.ClientRecord;
import pgnfs.fs.ClientRecord.Kind;
import pgnfs.fs.ClientRecords;
import pgnfs.fs.Unavailable;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Tables;
import pgnfs.testing.TestStorage;

@Timeout(120)
class ClientRecordsTest {
  private static final Bytes KEY = AsRoot.noise(1, 1024);
  private static final ClientRecord PLAIN = record(Kind.NFS41);

  @AutoClose private final TestStorage storage = TestStorage.start();
  private final ClientRecords records = storage.active().clients();

  @Test
  void lastRecordOfEachKindAndKeyIsThereForTheNextIncarnation() {
    var changed = new ClientRecord(Kind.NFS41, KEY, true, Duration.ofSeconds(90), Bytes.utf8("x"));
    List.of(PLAIN, record(Kind.NFS40), record(Kind.NLM), changed).forEach(records::put);
    records.remove(Kind.NFS40, KEY);
    records.remove(Kind.NLM, Bytes.utf8("unknown"));
    int incarnation = records.incarnation();

    storage.crashAndRestart();

    ClientRecords next = storage.active().clients();
    assertThat(next.list()).containsExactlyInAnyOrder(changed, record(Kind.NLM));
    assertThat(next.incarnation()).isGreaterThan(incarnation);
  }

  @Test
  void replacedProcessAddsNoRecordEvenWithinItsLease() {
    assertFenced(() -> records.put(record(Kind.NLM)));
  }

  @Test
  void replacedProcessRemovesNoRecordEvenWithinItsLease() {
    assertFenced(() -> records.remove(PLAIN.kind(), KEY));
  }

  private void assertFenced(Runnable change) {
    records.put(PLAIN);
    try (var tables = new Tables(storage.database())) {
      tables.run("UPDATE server SET token = 1");

      assertThatThrownBy(change::run).isInstanceOf(Unavailable.class);
      assertThat(tables.text("SELECT string_agg(kind, ' ') FROM client")).isEqualTo("NFS41");
    }
  }

  private static ClientRecord record(Kind kind) {
    return new ClientRecord(kind, KEY, false, Duration.ofSeconds(30), Bytes.EMPTY);
  }
}
