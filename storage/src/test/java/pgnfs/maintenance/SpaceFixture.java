package pgnfs.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Timeout;
import pgnfs.admin.VolumeAdmin;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Removal;
import pgnfs.fs.Stability;
import pgnfs.fs.VolumeName;
import pgnfs.model.Compression;
import pgnfs.store.Space;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Changes;
import pgnfs.testing.ManualClock;
import pgnfs.testing.Tables;
import pgnfs.testing.TestStorage;

/** Storage that is being served, and does no maintenance but what the test asks for. */
@Timeout(120)
abstract class SpaceFixture {
  static final int MIB = 1 << 20;
  static final VolumeName DATA = new VolumeName("data");

  final ManualClock clock = new ManualClock();

  @AutoClose
  final TestStorage storage =
      TestStorage.start(settings -> settings.withClock(clock).withMaintenance(maintenance()));

  final FileSystem fs = storage.data();
  final AsRoot root = new AsRoot(fs);
  final Tables tables = storage.connect();
  final VolumeAdmin admin = storage.admin("data");

  MaintenanceSettings maintenance() {
    return MaintenanceSettings.OFF;
  }

  /** Returns text that compresses well. */
  static Bytes log(int length) {
    var text = new StringBuilder();
    for (int line = 0; text.length() < length; line++) {
      text.append("GET /articles/").append(line % 977).append(" HTTP/1.1 200 Mozilla/5.0\n");
    }
    return Bytes.utf8(text.substring(0, length));
  }

  InodeId put(String name, Bytes contents) {
    InodeId file = root.create(name);
    for (int at = 0; at < contents.length(); at += MIB) {
      root.write(
          file, at, contents.slice(at, Math.min(MIB, contents.length() - at)), Stability.UNSTABLE);
    }
    fs.commit(file);
    return file;
  }

  void remove(String name) {
    fs.remove(Caller.ROOT, fs.root(), Name.of(name), Removal.ANY);
  }

  /** Reads from the database, and not from what the server remembers. */
  Bytes stored(InodeId file) {
    storage.active().dropCaches();
    return root.readAll(file);
  }

  InodeId inSnapshot(String snapshot, String name) {
    InodeId file = fs.root();
    for (String part : List.of(".snapshots", snapshot, name)) {
      file = fs.lookup(Caller.ROOT, file, Name.of(part)).file().id();
    }
    return file;
  }

  Space space() {
    tables.applied();
    return storage.catalog().measure(DATA).orElseThrow();
  }

  long count(String table) {
    return tables.applied().number("SELECT count(*) FROM " + table);
  }

  long historyRows() {
    return Stream.of("inode", "entry", "extent", "xattr")
        .mapToLong(table -> count(table + "_history"))
        .sum();
  }

  /** Runs all maintenance but VACUUM, and checks what it leaves. */
  Cleanup.Volume reclaim() {
    List<Cleanup.Volume> done = storage.cleanup().reclaim();
    assertThat(storage.problems("data")).isEmpty();
    return done.get(0);
  }

  void compress(Compression compression) {
    admin.set(Changes.policy(null, null, compression, null));
  }

  void dedup() {
    admin.set(Changes.policy(null, null, null, true));
  }
}
