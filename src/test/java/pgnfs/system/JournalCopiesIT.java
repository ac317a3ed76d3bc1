package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetSocketAddress;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.db.url.DatabaseAddress;
import pgnfs.launch.Server;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;
import pgnfs.testing.TestDatabase;
import pgnfs.wire.Nfs3Client;

/** A dump and a replica hold every answered change, though the journal has not been applied. */
class JournalCopiesIT {
  private static final int FILE_SYNC = 2;
  private static final int FILES = 20;

  private static final String ALL =
      "SELECT string_agg(path || '=' || encode(pgnfs.read_file('data', path), 'escape'), ' ' ORDER BY inode) FROM pgnfs.tree('data') WHERE type = 'file'";

  @AutoClose private final Sandbox sandbox = new Sandbox();

  @Test
  void dumpAndReplicaHaveTheTail() throws Exception {
    ReplicatedPostgres postgres = sandbox.add(new ReplicatedPostgres(sandbox));
    String url = ReplicatedPostgres.url(postgres.port());
    Pgnfs primary = Pgnfs.on(sandbox, url);
    Server server = primary.serve();
    Tables tables = sandbox.add(new Tables(DatabaseAddress.parse(url)));
    tables.run("BEGIN; LOCK journal_checkpoint IN EXCLUSIVE MODE"); // Nobody can apply the tail.
    var expected = new StringBuilder();
    Bytes last = Bytes.EMPTY;
    try (var client = new Nfs3Client(new InetSocketAddress("127.0.0.1", server.port()))) {
      Bytes root = client.mount("/data");
      for (int i = 0; i < FILES; i++) {
        last = client.create(root, "new");
        client.write(last, 0, Bytes.utf8("text" + i), FILE_SYNC);
        client.rename(root, "new", root, "f" + i);
        expected.append(" /f%1$d=text%1$d".formatted(i));
      }
    }

    String replicaUrl = ReplicatedPostgres.url(postgres.replicaPort());
    Tables replica = sandbox.add(new Tables(DatabaseAddress.parse(replicaUrl)));
    Eventually.await("the replica has the tail", () -> records(replica) == 3 * FILES);
    assertThat(" " + replica.text(ALL)).isEqualTo(expected.toString());
    assertThat(Pgnfs.on(sandbox, replicaUrl).run("export", "data", "-").succeeded())
        .contains("text" + (FILES - 1));
    assertThat(Pgnfs.on(sandbox, replicaUrl).run("check", "--data").succeeded())
        .contains("no damage");

    TestDatabase restored = sandbox.emptyDatabase();
    primary
        .with("OLD", url)
        .with("NEW", restored.url())
        .shell(
            "pg_dump --no-owner -d \"$OLD\" -f dump.sql && psql -q -v ON_ERROR_STOP=1 -d \"$NEW\" -f dump.sql")
        .succeeded();
    Tables copy = sandbox.add(new Tables(restored));
    assertThat(records(copy)).isEqualTo(3 * FILES);
    assertThat(" " + copy.text(ALL)).isEqualTo(expected.toString());
    Server next = Pgnfs.on(sandbox, restored).serve();
    try (var client = new Nfs3Client(new InetSocketAddress("127.0.0.1", next.port()))) {
      assertThat(client.read(last, 0, 100).data()).hasToString("text" + (FILES - 1));
    }
    Eventually.await("the new server applies the tail", () -> records(copy) == 0);
    assertThat(" " + copy.text(ALL)).isEqualTo(expected.toString());
  }

  private static long records(Tables tables) {
    return tables.number("SELECT count(*) FROM journal");
  }
}
