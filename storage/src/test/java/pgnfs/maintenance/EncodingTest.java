package pgnfs.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.fs.InodeId;
import pgnfs.fs.Stability;
import pgnfs.fs.VolumeName;
import pgnfs.model.Compression;
import pgnfs.store.Space;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Changes;
import pgnfs.testing.Eventually;

/** Compression and deduplication. */
class EncodingTest extends SpaceFixture {
  private static final Bytes TEXT = log(2 * MIB + 10_000);
  private static final Bytes NOISE = AsRoot.noise(1, 2 * MIB + 10_000);

  private long storedBy(Runnable write) {
    long before = space().stored();
    write.run();
    return space().stored() - before;
  }

  @Test
  void autoCompressesWhereThereIsLz4AndSqlReadsIt() {
    boolean hasLz4 =
        tables
            .text(
                "SELECT 'lz4' = ANY (enumvals) FROM pg_settings WHERE name = 'default_toast_compression'")
            .equals("t");

    assertThat(storedBy(() -> put("large", TEXT)) < TEXT.length() / 2).isEqualTo(hasLz4);
    assertThat(storedBy(() -> put("small", log(20_000))) < 10_000).isEqualTo(hasLz4);
    assertThat(
            storedBy(
                    () ->
                        tables.run(
                            "SELECT pgnfs.write_file('data', 'copy', pgnfs.read_file('data', 'large'))"))
                < TEXT.length() / 2)
        .isEqualTo(hasLz4);
    assertThat(tables.text("SELECT encode(sha256(pgnfs.read_file('data', 'copy')), 'hex')"))
        .isEqualTo(TEXT.sha256().toHex());
  }

  @Test
  void sqlWriterLeavesTheApplicationsOwnCompressionAlone() {
    tables.run("BEGIN; SELECT pgnfs.write_file('data', 'file', 'text')");

    assertThat(tables.text("SHOW default_toast_compression")).isEqualTo("pglz");
  }

  @Test
  void everySettingReadsWhatTheOthersWrote() {
    Map<Compression, Long> sizes = new EnumMap<>(Compression.class);
    List<InodeId> files = new ArrayList<>();
    for (Compression setting : Compression.values()) {
      compress(setting);
      sizes.put(setting, storedBy(() -> files.add(put(setting.name(), TEXT))));
    }
    compress(Compression.OFF);

    assertThat(files).allSatisfy(file -> assertThat(stored(file)).isEqualTo(TEXT));
    assertThat(sizes.get(Compression.OFF)).isEqualTo(TEXT.length());
    assertThat(sizes.get(Compression.ZSTD)).isLessThan(TEXT.length() / 10);
    assertThat(storage.problems("data")).isEmpty();
  }

  @Test
  void sqlRefusesZstdButReadsWhatDidNotCompress() {
    compress(Compression.ZSTD);
    put("text", log(5000));

    assertThat(storedBy(() -> put("noise", NOISE))).isEqualTo(NOISE.length());
    assertThat(tables.failureOf("SELECT pgnfs.read_file('data', 'text')")).isEqualTo("0A000");
    assertThat(tables.failureOf("SELECT pgnfs.read_lines('data', 'text')")).isEqualTo("0A000");
    assertThat(tables.number("SELECT length(pgnfs.read_file('data', 'noise'))"))
        .isEqualTo(NOISE.length());
  }

  @Test
  void equalFilesAreStoredOnceWhoeverWritesThemAndOutliveEachOther() {
    dedup();
    IntStream.range(0, 4)
        .mapToObj(n -> Eventually.inThread(() -> put("copy" + n, NOISE)))
        .toList()
        .forEach(CompletableFuture::join);
    tables.run("SELECT pgnfs.write_file('data', 'sql', pgnfs.read_file('data', 'copy0'))");
    InodeId last = put("last", NOISE);
    assertThat(space().stored()).isEqualTo(NOISE.length());

    List.of("copy0", "copy1", "copy2", "copy3").forEach(this::remove);
    assertThat(reclaim().freedBytes()).isZero();
    assertThat(stored(last)).isEqualTo(NOISE);
  }

  @Test
  void volumesShareNothing() {
    dedup();
    put("file", NOISE);
    var other = new AsRoot(storage.createVolume("other"));
    storage.admin("other").set(Changes.policy(null, null, null, true));
    other.write(other.create("file"), 0, NOISE.slice(0, MIB), Stability.STABLE);

    assertThat(storage.catalog().measure(new VolumeName("other"))).contains(new Space(MIB, 0, 0));
  }

  @Test
  void maintenanceDeduplicatesWhatWasWrittenEarlierOrInPieces() {
    put("first", NOISE);
    InodeId second = put("second", NOISE);
    dedup();
    InodeId pieces = root.create("pieces");
    root.write(pieces, 0, NOISE.slice(0, 1000), Stability.STABLE);
    root.write(pieces, 1000, NOISE.slice(1000, MIB - 1000), Stability.STABLE);

    reclaim();

    assertThat(space().stored()).isEqualTo(NOISE.length());
    assertThat(stored(second)).isEqualTo(NOISE);
    assertThat(stored(pieces)).isEqualTo(NOISE.slice(0, MIB));
    assertThat(reclaim().mergedChunks()).isZero();
  }

  @Test
  void newFileIsNeverMappedOntoADamagedBlob() {
    dedup();
    compress(Compression.OFF);
    put("damaged", Bytes.utf8("precious"));
    tables.run("UPDATE blob SET plain = 'precioux'");

    assertThat(stored(put("again", Bytes.utf8("precious")))).isEqualTo(Bytes.utf8("precious"));
  }
}
