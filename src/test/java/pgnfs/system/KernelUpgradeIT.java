package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import pgnfs.db.url.DatabaseAddress;
import pgnfs.launch.Child;
import pgnfs.launch.Server;
import pgnfs.system.KernelShell.Place;
import pgnfs.testing.Tables;
import pgnfs.testing.TestCluster;
import pgnfs.testing.TestDatabase;

/** What the last release stored opens whole in this build, under mounts that stay in use. */
class KernelUpgradeIT {
  private static final String FILL =
      """
      mkdir -p dir/sub; echo old >dir/file; ln dir/file link; ln -s dir/file symlink; mkfifo fifo; mknod null c 1 3
      echo odd >$'caf\\xe9 \\\\'; head -c 3M /dev/urandom >large; cp --reflink large clone
      echo far | dd of=sparse bs=1 seek=5M status=none
      chown 7:8 dir/file; chmod 2750 dir; touch -d @1000000000 dir/sub
      setfattr -n user.key -v value dir/file; nfs4_setfacl -a A::1005:r large
      """;

  /** Prints all that a client can learn of a tree. */
  private static final String SURVEY =
      """
      cold
      find . -printf '%p %y %i %m %U %G %n %s %T@ %l\\n' | sort
      find . -type f -exec sha256sum {} + | sort
      """;

  private static final String APPLICATION =
      """
      SET citus.enable_ddl_propagation = off;
      CREATE VIEW public.sizes AS SELECT path, size FROM pgnfs.files WHERE volume = 'data';
      CREATE VIEW public.latest AS SELECT * FROM pgnfs.changes('data');
      CREATE VIEW public.note AS SELECT pgnfs.read_file('data', '/sql/note'), s.* FROM pgnfs.stat('data', '/sql/note') s;
      CREATE TABLE public.remembered AS SELECT f AS file FROM pgnfs.tree('data') f;
      CREATE FUNCTION public.save(name text) RETURNS void RETURN pgnfs.write_file('data', name, 'saved');
      CREATE FUNCTION pgnfs.own() RETURNS integer SECURITY DEFINER RETURN 1;
      REVOKE ALL ON FUNCTION pgnfs.own, pgnfs.remove FROM PUBLIC;
      GRANT SELECT ON public.sizes TO PUBLIC""";

  private static final String FUNCTIONS =
      "SELECT sum(hashtext(concat(proname, prosrc, proconfig))) FROM pg_proc WHERE pronamespace = 'pgnfs_store'::regnamespace";

  private static final List<String> QUERIES =
      List.of(
          "SELECT * FROM pgnfs.files",
          "SELECT * FROM sizes",
          "SELECT * FROM latest",
          "SELECT * FROM note",
          "SELECT * FROM remembered",
          "SELECT * FROM pgnfs.snapshots('data')",
          "SELECT * FROM pgnfs.tree('data', '/', 'first')",
          "SELECT proconfig, proacl FROM pg_proc WHERE proname = 'own'");

  @AutoClose private final Sandbox sandbox = new Sandbox();
  private final TestDatabase stranger = sandbox.emptyDatabase();
  private final TestDatabase database = sandbox.emptyDatabase();
  private final Tables sql = sandbox.add(new Tables(database));
  private final Pgnfs present = Pgnfs.on(sandbox, database);
  private Pgnfs released;
  private Server server;
  private Place v4;
  private Place v3;
  private Place packed;
  private String instant;

  @Test
  void contentsHandlesSnapshotsFeedGrantsAndViewsSurvive() throws Exception {
    Needs.nativeEngine("a release to upgrade from");
    Needs.programs("setfattr", "nfs4_setfacl");
    KernelClient.checkMachine();
    released = Pgnfs.on(sandbox, database).fromJar(LastRelease.jar(sandbox));
    sql.run("ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO " + stranger.name());
    sql.run("ALTER DEFAULT PRIVILEGES GRANT USAGE ON SCHEMAS TO " + stranger.name());
    if (TestCluster.isUsed()) {
      released.run("distribute", "--shards=2").succeeded();
    }
    server = released.serve();
    fill();
    v4.open(40, "held");
    v4.open(41, "removed");
    v3.open(42, "dir/file");
    v4.run("flock 40; echo gone >&41; rm removed; sync");
    String before = everything(released);
    long cursor = sql.number("SELECT pgnfs.last_change('data')");

    assertThat(present.run("volume", "list").refused()).contains("while an older pgnfs serves");
    Child successor = present.start("serve", "--port=0", "--wait-for-database");
    assertThat(Http.of(successor).role()).isEqualTo("200 standing by");
    successor.signal("TERM");
    successor.finish().succeeded();
    server.stop().succeeded();
    server.startAs(present);

    assertThat(everything(present)).isEqualTo(before);
    assertThat(v4.run("cat /proc/self/fd/41; cat <&42")).isEqualTo("gone\nnew\n");
    v4.run("echo locked >&40; sync held");
    new KernelClient(sandbox, server, "--vers=4.1").run("! flock -n held true").succeeded();
    if (TestCluster.isUsed()) {
      assertThat(sql.total(FUNCTIONS)).as("on three nodes").isEqualTo(3 * sql.number(FUNCTIONS));
    }
    assertGoesOn(cursor);
    assertGrants();
    present.run("check", "--data").succeeded();
    assertThat(released.run("volume", "list").refused()).contains("newer than this pgnfs");
  }

  private void fill() throws Exception {
    released
        .shell(
            """
            pgnfs volume set data --history 1h --feed 1h --size 1G
            pgnfs volume create packed --compression zstd --dedup
            pgnfs volume grant data %1$s write
            pgnfs snapshot schedule packed --every 3650d --keep 3650d
            """
                .formatted(stranger.name()))
        .succeeded();
    var shell = new KernelShell(sandbox, server);
    v4 = shell.mount("data", "4.2");
    v3 = shell.mount("data", "3");
    packed = shell.mount("packed", "4.0");
    v4.run(FILL);
    packed.run("seq 300000 >one; cp one two");
    released.run("snapshot", "create", "data", "first").succeeded();
    instant =
        sql.text(
            "SELECT to_char(now() AT TIME ZONE 'UTC', '\"@\"YYYY-MM-DD\"T\"HH24:MI:SS.US\"Z\"')");
    v4.run("echo new >dir/file; rm clone");
    sql.run("SELECT pgnfs.write_file('data', '/sql/note', 'by SQL')");
    sql.run("SELECT pgnfs.sync('data')");
    sql.run(APPLICATION);
  }

  /** Returns what clients, SQL and commands show. The mounts keep the handles that they have. */
  private String everything(Pgnfs pgnfs) throws Exception {
    var all = new StringBuilder();
    all.append(v4.run(SURVEY + "getfattr -d dir/file; nfs4_getfacl large"));
    all.append(v4.run("cd .snapshots/first;" + SURVEY));
    all.append(v4.run("cat .snapshots/" + instant + "/dir/file"));
    all.append(v3.run(SURVEY)).append(packed.run(SURVEY));
    for (String query : QUERIES) {
      String rows =
          sql.text(
              "SELECT string_agg(q::text, E'\\n' ORDER BY q::text) FROM (%s) q".formatted(query));
      assertThat(rows).as(query).isNotNull();
      all.append(rows);
    }
    // The release has no column after CREATED.
    String volumes = "pgnfs volume list | sed -E 's/(CREATED|[0-9]Z)  .*/\\1/'";
    return all + pgnfs.shell(volumes + "; pgnfs snapshot list packed").succeeded();
  }

  private void assertGoesOn(long cursor) throws Exception {
    v3.run("echo later >later");
    sql.run("SELECT save('/saved')");
    assertThat(
            sql.text(
                "SELECT string_agg(path, ' ' ORDER BY cursor) FROM pgnfs.changes('data', %d) WHERE kind = 'create'"
                    .formatted(cursor)))
        .isEqualTo("/later /saved");
    present.run("snapshot", "restore", "data", "first").succeeded();
    assertThat(v3.run("cold; cat dir/file; cmp large clone")).isEqualTo("old\n");
  }

  private void assertGrants() {
    DatabaseAddress address =
        database
            .address()
            .with(
                database.name(),
                stranger.name(),
                stranger.address().properties().getProperty("password"));
    try (var other = new Tables(address)) {
      assertThat(other.number("SELECT size FROM sizes WHERE path = '/link'")).isEqualTo(4);
      other.run("SELECT pgnfs.write_file('data', '/theirs', '')");
      for (String forbidden :
          List.of(
              "SELECT pgnfs.list('packed', '/')",
              "SELECT pgnfs.remove('data', '/theirs')",
              "SELECT FROM pgnfs_store.installation")) {
        assertThat(other.failureOf(forbidden)).as(forbidden).isEqualTo("42501");
      }
    }
  }
}
