package pgnfs.csi.controller;

import static pgnfs.csi.testing.Caller.MIB;
import static pgnfs.csi.testing.Caller.claim;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import pgnfs.admin.VolumeSummary;
import pgnfs.base.Bytes;
import pgnfs.csi.rpc.Plugin;
import pgnfs.csi.testing.Caller;
import pgnfs.csi.v1.CreateVolumeRequest;
import pgnfs.csi.v1.Snapshot;
import pgnfs.csi.v1.Volume;
import pgnfs.db.url.DatabaseAddress;
import pgnfs.fs.InodeId;
import pgnfs.fs.MountKey;
import pgnfs.fs.Name;
import pgnfs.fs.Stability;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Tables;
import pgnfs.testing.TestStorage;

/** A controller on its socket, beside a server's storage on real PostgreSQL. */
@Timeout(120)
abstract class ControllerFixture {
  @TempDir static Path directory;
  static TestStorage storage;
  static Tables tables;
  static Caller caller;
  private static Controller controller;

  /** One process of the controller. */
  static final class Controller implements AutoCloseable {
    final Caller caller;
    private final Backend backend;
    private final Plugin plugin;

    Controller(String name, DatabaseAddress database) {
      backend = new Backend(database);
      plugin = new Plugin(directory.resolve(name), new ControllerService(backend, "default"));
      caller = new Caller(directory.resolve(name));
    }

    @Override
    public void close() {
      caller.close();
      plugin.close();
      backend.close();
    }
  }

  @BeforeAll
  static void start() {
    storage = TestStorage.start();
    tables = new Tables(storage.database());
    controller = new Controller("first", storage.database().address());
    caller = controller.caller;
  }

  @AfterAll
  static void stop() {
    controller.close();
    tables.close();
    storage.close();
  }

  static CreateVolumeRequest.Builder named(String namespace, String name) {
    return claim(10 * MIB)
        .putParameters("csi.storage.k8s.io/pvc/namespace", namespace)
        .putParameters("csi.storage.k8s.io/pvc/name", name)
        .putParameters("csi.storage.k8s.io/pv/name", "unused");
  }

  static CreateVolumeRequest.Builder from(Volume source, long bytes) {
    var request = claim(bytes);
    request.getVolumeContentSourceBuilder().getVolumeBuilder().setVolumeId(source.getVolumeId());
    return request;
  }

  static CreateVolumeRequest.Builder from(Snapshot source, long bytes) {
    var request = claim(bytes);
    request
        .getVolumeContentSourceBuilder()
        .getSnapshotBuilder()
        .setSnapshotId(source.getSnapshotId());
    return request;
  }

  static MountKey key(Volume volume) {
    return new MountKey(volume.getVolumeContextOrThrow("key"));
  }

  static AsRoot files(Volume volume) {
    return new AsRoot(storage.volumes().find(key(volume), null).orElseThrow());
  }

  static String nameOf(Volume volume) {
    return files(volume).fs().name().value();
  }

  static VolumeSummary summary(Volume volume) {
    return storage.catalog().find(files(volume).fs().name()).orElseThrow();
  }

  static List<String> volumesStartingWith(String prefix) {
    return storage.catalog().list().stream()
        .map(each -> each.name().value())
        .filter(name -> name.startsWith(prefix))
        .toList();
  }

  /** Adds a file of one mebibyte that cannot be compressed, and returns its contents. */
  static Bytes write(Volume volume, String name) {
    Bytes contents = AsRoot.noise(name.hashCode(), (int) MIB);
    AsRoot files = files(volume);
    files.write(files.create(name), 0, contents, Stability.STABLE);
    return contents;
  }

  static Bytes read(Volume volume, String name) {
    AsRoot files = files(volume);
    InodeId file =
        files.fs().lookup(pgnfs.fs.Caller.ROOT, files.fs().root(), Name.of(name)).file().id();
    return files.readAll(file);
  }

  static void remove(Volume volume, String name) {
    tables.run("SELECT pgnfs.remove('%s', '/%s')".formatted(nameOf(volume), name));
    tables.run("SELECT pgnfs.sync('%s')".formatted(nameOf(volume)));
  }
}
