package pgnfs.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Properties;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.postgresql.Driver;
import pgnfs.db.url.DatabaseAddress;
import pgnfs.testing.Changes;

/** Runs the programs of docs/sql.md as they are printed, each with its real driver. */
class ManualClientsTest extends SqlFixture {
  /** Debian's package of psycopg is for this one, whichever comes first on the PATH. */
  private static final String PYTHON = "/usr/bin/python3";

  /** Read as a literal of bytea, it would be shorter. */
  private static final String CAPTION = "C:\\\\share\\101 'quoted' %s $1 ?";

  @TempDir Path scratch;

  @Test
  void psycopgUploads() throws Exception {
    require(PYTHON, "-c", "import psycopg");
    assertUploads(PYTHON, save("python", 0, "upload.py"));
  }

  @Test
  void jdbcUploads() throws Exception {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    assertUploads(java, "-cp", driverJar(), save("java", 0, "Upload.java"));
  }

  @Test
  void nodePostgresUploads() throws Exception {
    require("node", "-e", "require('pg')");
    assertUploads("node", save("js", 0, "upload.js"));
  }

  @Test
  void largeFileGoesInAndOutInPieces() throws Exception {
    require(PYTHON, "-c", "import psycopg");
    byte[] contents = new byte[(17 << 20) + 5];
    new Random(1).nextBytes(contents);
    Path source = Files.write(scratch.resolve("source"), contents);
    Path target = scratch.resolve("target");
    call("write_text", "'videos/talk.mp4', 'an older version'");

    Outcome outcome =
        run(List.of(PYTHON, save("python", 1, "pieces.py")), source.toString(), target.toString());

    assertThat(outcome.status()).as(outcome.output()).isZero();
    assertThat(Files.mismatch(source, target)).isEqualTo(-1);
  }

  private void assertUploads(String... program) throws Exception {
    sql.run(Manual.blocks("sql.md", "sql").get(0));
    // It starts as a literal in hex would, and then has every byte.
    byte[] contents = new byte[260];
    for (int i = 0; i < contents.length; i++) {
      contents[i] = (byte) i;
    }
    System.arraycopy("\\x41".getBytes(UTF_8), 0, contents, 0, 4);
    String photo = Files.write(scratch.resolve("photo.jpg"), contents).toString();

    // The row and the first file fit, and must go when the caption does not.
    admin.set(Changes.policy((long) contents.length, null, null, null));
    Outcome refused = run(List.of(program), photo, CAPTION);
    assertThat(refused.status()).isNotZero();
    assertThat(refused.output()).contains("volume data is full");
    assertThat(sql.number("SELECT count(*) FROM upload")).isZero();
    assertThat(paths()).isEqualTo("/");

    admin.set(Changes.policy(0L, null, null, null));
    Outcome stored = run(List.of(program), photo, CAPTION);
    assertThat(stored.status()).as(stored.output()).isZero();
    assertThat(sql.text("SELECT path FROM upload")).isEqualTo("/uploads/photo.jpg");
    assertStored("/uploads/photo.jpg", contents);
    assertStored("/uploads/photo.jpg.txt", CAPTION.getBytes(UTF_8));
  }

  private void assertStored(String path, byte[] contents) {
    assertThat(sql.text("SELECT encode(pgnfs.read_file('data', '%s'), 'hex')".formatted(path)))
        .isEqualTo(HexFormat.of().formatHex(contents));
  }

  private String save(String language, int index, String name) throws IOException {
    return Files.writeString(scratch.resolve(name), Manual.blocks("sql.md", language).get(index))
        .toString();
  }

  private static String driverJar() throws URISyntaxException {
    return Path.of(Driver.class.getProtectionDomain().getCodeSource().getLocation().toURI())
        .toString();
  }

  /** Skips the test unless the command succeeds, or nothing may be skipped. */
  private void require(String... command) throws Exception {
    if (System.getenv("PGNFS_TEST_SKIP_NOTHING") == null) {
      assumeTrue(run(List.of("env"), command).status() == 0, "needs " + String.join(" ", command));
    }
  }

  private Outcome run(List<String> program, String... arguments) throws Exception {
    List<String> command = new ArrayList<>(program);
    command.addAll(List.of(arguments));
    Path output = scratch.resolve("output");
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(output.toFile());
    DatabaseAddress address = storage.database().address();
    Properties login = address.properties();
    builder.environment().put("DATABASE_URL", address.urlWithPassword());
    builder
        .environment()
        .put(
            "JDBC_URL",
            "%s?user=%s&password=%s"
                .formatted(address.jdbcUrl(), login.get("user"), login.get("password")));
    Process process = builder.start();
    try {
      return new Outcome(process.waitFor(), Files.readString(output));
    } finally {
      process.destroyForcibly();
    }
  }

  private record Outcome(int status, String output) {}
}
