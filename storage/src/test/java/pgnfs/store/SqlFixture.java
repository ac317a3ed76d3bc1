package pgnfs.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.SQLException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import pgnfs.admin.VolumeAdmin;
import pgnfs.base.Bytes;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Stability;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Tables;
import pgnfs.testing.TestStorage;

/** Storage that is being served, and an application's connection to the same database. */
@Timeout(120)
public abstract class SqlFixture {
  @AutoClose public final TestStorage storage = TestStorage.start();
  final AsRoot root = new AsRoot(storage.data());
  public final Tables sql = storage.connect();
  public final VolumeAdmin admin = storage.admin("data");

  @BeforeEach
  void useAnApplicationsSearchPath() {
    sql.run("RESET search_path");
  }

  static void assertState(String state, Runnable statement) {
    assertThatThrownBy(statement::run)
        .cause()
        .isInstanceOfSatisfying(
            SQLException.class,
            e -> assertThat(e.getSQLState()).as(e.getMessage()).isEqualTo(state));
  }

  /** Calls a function of the API on the volume, and waits until the server shows what it did. */
  void call(String function, String arguments) {
    sql.run("SELECT pgnfs.%s('data', %s)".formatted(function, arguments));
    sql.run("SELECT pgnfs.sync('data')");
  }

  String paths() {
    return sql.text(
        "SELECT string_agg(path, ' ' ORDER BY path COLLATE \"C\") FROM pgnfs.files WHERE volume = 'data'");
  }

  Attributes at(String path) {
    FileSystem fs = storage.data();
    Attributes file = fs.attributes(fs.root());
    for (String name : path.split("/")) {
      file = fs.lookup(Caller.ROOT, file.id(), Name.of(name)).file();
    }
    return file;
  }

  String contents(String path) {
    return new AsRoot(storage.data()).read(at(path).id(), 0).toString();
  }

  InodeId put(String name, String text) {
    InodeId file = root.create(name);
    root.write(file, 0, Bytes.utf8(text), Stability.STABLE);
    return file;
  }
}
