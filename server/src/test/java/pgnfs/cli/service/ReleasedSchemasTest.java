package pgnfs.cli.service;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import pgnfs.base.Bytes;
import pgnfs.export.Exports;
import pgnfs.fs.Caller;
import pgnfs.fs.XattrMode;
import pgnfs.fs.XattrName;
import pgnfs.model.Compression;
import pgnfs.testing.Changes;
import pgnfs.testing.Tables;
import pgnfs.testing.TestDatabase;
import pgnfs.testing.TestStorage;
import pgnfs.wire.Nfs3Client;

/**
 * Every database that a release could have written still opens, with the handles that its clients
 * hold. Each file in src/test/schemas is the dump of one, and never changes.
 */
@Timeout(120)
class ReleasedSchemasTest {
  private static final Path DUMPS = Path.of("src/test/schemas");
  private static final Pattern HANDLE =
      Pattern.compile("^-- handle (\\S+) (\\p{XDigit}+)$", Pattern.MULTILINE);

  /**
   * A line for each object of the two schemas, with all that defines it. Dumps lack empty lines.
   */
  private static final String DEFINITIONS =
      """
      WITH spaces AS (SELECT oid FROM pg_namespace WHERE nspname IN ('pgnfs', 'pgnfs_store')),
           tables AS (SELECT * FROM pg_class WHERE relnamespace IN (TABLE spaces))
      SELECT string_agg(replace(regexp_replace(line, '\\s+', ' ', 'g'), current_user, 'owner'), E'\\n')
        FROM (SELECT concat(pg_get_functiondef(oid), has_function_privilege('public', oid, 'EXECUTE'))
                FROM pg_proc WHERE pronamespace IN (TABLE spaces)
              UNION ALL
              SELECT concat_ws(' ', relname, relkind, relpersistence, relreplident, pg_get_viewdef(oid),
                               pg_get_indexdef(oid), ARRAY(SELECT unnest(reloptions) ORDER BY 1))
                FROM tables
              UNION ALL
              SELECT concat_ws(' ', relname, attnum, attname, atttypid::regtype, attnotnull, attstorage, attstattarget,
                               (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE (adrelid, adnum) = (t.oid, attnum)))
                FROM tables t JOIN pg_attribute ON attrelid = t.oid AND attnum > 0
              UNION ALL
              SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace IN (TABLE spaces)
              UNION ALL
              SELECT concat(pg_get_triggerdef(oid), tgenabled) FROM pg_trigger WHERE NOT tgisinternal) objects (line)""";

  private static final int FILE_SYNC = 2;
  private static final long FAR = 1L << 40;
  private static final Bytes TEXT = Bytes.utf8("A line of text.\n".repeat(1000));
  private static final List<String> PATHS =
      List.of(
          "/data",
          "/data/dir",
          "/data/dir/file",
          "/data/dir/sql",
          "/data/sparse",
          "/data/symlink",
          "/data/.snapshots/first/dir/file",
          "/packed/text");

  static Stream<Path> dumps() throws IOException {
    return Files.list(DUMPS).sorted();
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("dumps")
  void storedDatabaseOpensWhole(Path dump) throws IOException {
    String script = Files.readString(dump);
    Map<String, Bytes> handles =
        HANDLE
            .matcher(script)
            .results()
            .collect(
                Collectors.toMap(
                    line -> line.group(1),
                    line -> Bytes.wrap(HexFormat.of().parseHex(line.group(2)))));
    TestDatabase database = TestDatabase.createEmpty();
    try (var tables = new Tables(database)) {
      tables.run(script);
    }
    try (TestStorage storage =
            TestStorage.start(database, database.address(), settings -> settings);
        NfsService service = serve(storage);
        var client = new Nfs3Client(service.address())) {
      try (TestDatabase fresh = TestDatabase.create()) {
        assertThat(definitions(database))
            .as("an upgraded schema is a new one's equal")
            .containsExactlyInAnyOrderElementsOf(definitions(fresh));
      }
      assertContents(client, handles);
      for (var stored : handles.entrySet()) {
        assertThat(walk(client, stored.getKey())).as(stored.getKey()).isEqualTo(stored.getValue());
      }
      assertThat(storage.data().xattr(Caller.ROOT, storage.data().root(), XattrName.of("key")))
          .isEqualTo(Bytes.utf8("value"));
      client.write(client.create(handles.get("/data/dir"), "later"), 0, TEXT, FILE_SYNC);
      storage.admin("data").restore("first", Bytes.EMPTY, () -> {});
      assertThat(client.read(handles.get("/data/dir/file"), 0, 100).data())
          .isEqualTo(Bytes.utf8("old text"));
      assertThat(storage.problems("data")).isEmpty();
      assertThat(storage.problems("packed")).isEmpty();
    }
  }

  @Test
  @EnabledIfSystemProperty(named = "pgnfs.schemas.write", matches = "true")
  void writeDumpOfThePresentSchema() throws IOException, InterruptedException {
    try (TestStorage storage = TestStorage.start()) {
      var text = new StringBuilder("-- Written by ReleasedSchemasTest.\n");
      try (NfsService service = serve(storage);
          var client = new Nfs3Client(service.address())) {
        fill(storage, client);
        for (String path : PATHS) {
          text.append("-- handle %s %s\n".formatted(path, walk(client, path).toHex()));
        }
      }
      storage.active().close();
      Process dump =
          new ProcessBuilder(
                  "pg_dump",
                  "--no-owner",
                  "--column-inserts",
                  "--exclude-table-data=pgnfs_store.process_report",
                  storage.database().url())
              .redirectError(ProcessBuilder.Redirect.INHERIT)
              .start();
      // Comments and psql's own commands are left out.
      dump.inputReader(StandardCharsets.UTF_8)
          .lines()
          .filter(line -> !line.matches("(--.*|\\\\.*)?"))
          .forEach(line -> text.append(line).append('\n'));
      assertThat(dump.waitFor()).isZero();
      Files.writeString(dumpOf(storage), text);
    }
  }

  private static List<String> definitions(TestDatabase database) {
    try (var tables = new Tables(database)) {
      return tables.text(DEFINITIONS).lines().toList();
    }
  }

  private static void fill(TestStorage storage, Nfs3Client client) throws IOException {
    Bytes root = client.mount("/data");
    Bytes directory = client.mkdir(root, "dir", 0750);
    Bytes file = client.create(directory, "file");
    client.write(file, 0, Bytes.utf8("old text"), FILE_SYNC);
    storage.admin("data").create("first");
    client.write(file, 0, Bytes.utf8("new"), FILE_SYNC);
    client.link(file, root, "link");
    client.write(client.create(root, "sparse"), FAR, Bytes.utf8("far"), FILE_SYNC);
    client.symlink(root, "symlink", "dir/file");
    storage
        .data()
        .setXattr(
            Caller.ROOT,
            storage.data().root(),
            XattrName.of("key"),
            Bytes.utf8("value"),
            XattrMode.CREATE);
    try (var tables = new Tables(storage.database())) {
      tables.run("SELECT pgnfs.write_file('data', '/dir/sql', 'by SQL')");
      tables.run("SELECT pgnfs.sync('data')");
    }
    storage.createVolume("packed");
    storage.admin("packed").set(Changes.policy(null, null, Compression.ZSTD, true));
    client.write(client.create(client.mount("/packed"), "text"), 0, TEXT, FILE_SYNC);
  }

  private static void assertContents(Nfs3Client client, Map<String, Bytes> handles)
      throws IOException {
    assertThat(client.getattr(handles.get("/data/dir")).mode()).isEqualTo(0750);
    assertThat(client.getattr(handles.get("/data/dir/file")).links()).isEqualTo(2);
    assertThat(client.readlink(handles.get("/data/symlink"))).isEqualTo(Bytes.utf8("dir/file"));
    assertThat(client.read(handles.get("/data/sparse"), FAR - 1, 100).data())
        .isEqualTo(Bytes.utf8("\0far"));
    Map<String, Bytes> contents =
        Map.of(
            "/data/dir/file",
            Bytes.utf8("new text"),
            "/data/dir/sql",
            Bytes.utf8("by SQL"),
            "/data/.snapshots/first/dir/file",
            Bytes.utf8("old text"),
            "/packed/text",
            TEXT);
    for (var file : contents.entrySet()) {
      assertThat(client.read(handles.get(file.getKey()), 0, 1 << 20).data())
          .as(file.getKey())
          .isEqualTo(file.getValue());
    }
  }

  private static Bytes walk(Nfs3Client client, String path) throws IOException {
    Path names = Path.of(path);
    Bytes handle = client.mount("/" + names.getName(0));
    for (int i = 1; i < names.getNameCount(); i++) {
      handle = client.lookup(handle, names.getName(i).toString());
    }
    return handle;
  }

  private static Path dumpOf(TestStorage storage) {
    try (var tables = new Tables(storage.database())) {
      return DUMPS.resolve(
          tables.text("SELECT max(version::integer) FROM schema_history") + ".sql");
    }
  }

  private static NfsService serve(TestStorage storage) throws IOException {
    return TestService.start(
        storage.active(),
        TestService.settings(
            new InetSocketAddress("127.0.0.1", 0),
            "default",
            Exports::loopbackOnly,
            Duration.ofSeconds(30),
            1 << 30));
  }
}
