package pgnfs.admin;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.store.SqlFixture;
import pgnfs.testing.Changes;
import pgnfs.testing.Tables;
import pgnfs.testing.TestDatabase;

class GrantsTest extends SqlFixture {
  /** What a restore into another cluster leaves: an identifier and an oid that mean nothing. */
  private static final String FROM_ANOTHER_CLUSTER =
      "UPDATE pgnfs_store.volume_grant SET cluster = 1, role_oid = 10";

  private static final String FROM_THE_LAST_RELEASE =
      "UPDATE pgnfs_store.volume_grant SET cluster = NULL, role_oid = NULL";

  private static final String REFUSED = "42501";
  private static final String ALLOWED = "none";
  private static final String CREATE = "SELECT pgnfs.create_volume('new')";
  private static final String FORK =
      "SELECT pgnfs.create_volume('fork', from_volume => 'data', as_of => 'monday')";

  /** A call of each function that takes a volume, by the right that it needs. */
  private static final Map<Right, List<String>> CALLS =
      Map.of(
          Right.READ,
          List.of(
              "audit('data')",
              "changes('data')",
              "diff('data', 'monday')",
              "last_change('data')",
              "list('data', '/')",
              "path_of('data', 1)",
              "read_file('data', 'file')",
              "read_lines('data', 'file')",
              "read_link('data', 'link')",
              "read_text('data', 'file')",
              "read_xattr('data', 'file', 'user.a')",
              "snapshots('data')",
              "stat('data', 'file')",
              "sync('data')",
              "tree('data')",
              "usage('data')",
              "versions('data', 'file')"),
          Right.WRITE,
          List.of(
              "append_file('data', 'file', 'a')",
              "chmod('data', 'file', '0600')",
              "chown('data', 'file', 7)",
              "copy('data', 'file', 'new')",
              "create_snapshot('data', 'new')",
              "make_directory('data', 'new')",
              "remove('data', 'file')",
              "remove_xattr('data', 'file', 'user.a')",
              "rename('data', 'file', 'new')",
              "set_xattr('data', 'file', 'user.b', 'b')",
              "symlink('data', 'new', 'file')",
              "touch('data', 'file')",
              "truncate('data', 'file')",
              "write_at('data', 'file', 1, 'a')",
              "write_file('data', 'file', 'a')",
              "write_text('data', 'file', 'a')"),
          Right.MANAGE,
          List.of(
              "drop_snapshot('data', 'monday')",
              "drop_volume('data')",
              "restore('data', 'monday')"));

  private final String role = "Pgnfs test " + UUID.randomUUID();
  private final String password = UUID.randomUUID().toString();

  @BeforeEach
  void grantToANewRole() {
    createRole();
    admin.grant(role, Right.WRITE);
  }

  @AfterEach
  void dropRole() {
    TestDatabase.administer("DROP ROLE IF EXISTS \"" + role + '"');
  }

  @Test
  void everyFunctionIsCovered() {
    // These two take no volume, and have tests of their own.
    List<String> covered = new ArrayList<>(List.of("create_volume", "volumes"));
    CALLS.values().stream()
        .flatMap(List::stream)
        .forEach(call -> covered.add(call.substring(0, call.indexOf('('))));
    String functions =
        sql.text(
            "SELECT string_agg(proname, ' ') FROM pg_proc WHERE pronamespace = 'pgnfs'::regnamespace");

    assertThat(functions.split(" ")).containsExactlyInAnyOrderElementsOf(covered);
  }

  @Test
  void eachFunctionNeedsItsRightAndNoMore() {
    fillVolume();
    storage.createVolume("other");
    storage.admin("other").grant(role, Right.MANAGE);
    admin.revoke(role, Right.READ);
    assertRoleHasOnly();

    admin.grant(role, Right.READ);
    assertRoleHasOnly(Right.READ);
    admin.grant(role, Right.WRITE);
    assertRoleHasOnly(Right.READ, Right.WRITE);
    admin.grant(role, Right.MANAGE);
    assertRoleHasOnly(Right.values());
  }

  @Test
  void revokingARightTakesThoseThatIncludeIt() {
    fillVolume();
    admin.grant(role, Right.MANAGE);
    admin.revoke(role, Right.MANAGE);
    assertRoleHasOnly(Right.READ, Right.WRITE);

    admin.grant(role, Right.MANAGE);
    admin.revoke(role, Right.WRITE);
    assertRoleHasOnly(Right.READ);
  }

  @Test
  void creatingAVolumeNeedsExecuteAndGivesTheRightToManageIt() {
    admin.grant(role, Right.MANAGE);
    try (Tables session = login()) {
      assertThat(session.failureOf(CREATE)).isEqualTo(REFUSED);

      whileRoleMayCreate(() -> session.run(CREATE));

      assertThat(session.failureOf(CREATE)).isEqualTo(REFUSED);
      session.run("SELECT pgnfs.write_text('new', 'file', 'text')");
      session.run("SELECT pgnfs.drop_volume('new')");
    }
  }

  @Test
  void forkingNeedsExecuteAndTheRightToReadTheOrigin() {
    fillVolume();
    try (Tables session = login()) {
      assertThat(session.failureOf(FORK)).isEqualTo(REFUSED);

      whileRoleMayCreate(
          () -> {
            admin.revoke(role, Right.READ);
            assertThat(session.failureOf(FORK)).isEqualTo(REFUSED);
            admin.grant(role, Right.READ);
            session.run(FORK);
          });

      assertThat(session.text("SELECT pgnfs.read_text('fork', 'file')")).isEqualTo("text");
      session.run("SELECT pgnfs.drop_volume('fork')");
    }
    assertRoleHasOnly(Right.READ);
  }

  @Test
  void newRoleOfTheSameNameHasOnlyWhatItIsGrantedItself() {
    assertThat(rights()).isEqualTo("write");

    replaceRole();
    assertThat(rights()).isEqualTo("none");

    admin.grant(role, Right.READ);
    assertThat(rights()).isEqualTo("read");
  }

  @Test
  void droppedRolesGrantDoesNotTravelToAnotherCluster() {
    replaceRole();
    storage.restart();
    sql.run(FROM_ANOTHER_CLUSTER);

    assertThat(rights()).isEqualTo("none");
  }

  @Test
  void restoredGrantWaitsForItsRoleAndIsThenTiedToIt() {
    sql.run(FROM_ANOTHER_CLUSTER);
    dropRole();
    storage.restart();
    createRole();

    assertGrantHoldsUntilTheRoleIsReplaced();
  }

  @Test
  void releasedGrantIsTiedToItsRole() {
    sql.run(FROM_THE_LAST_RELEASE);

    assertGrantHoldsUntilTheRoleIsReplaced();
  }

  @Test
  void releasedGrantOfADroppedRoleIsDeleted() {
    sql.run(FROM_THE_LAST_RELEASE);
    dropRole();
    storage.restart();
    createRole();

    assertThat(rights()).isEqualTo("none");
  }

  private void assertGrantHoldsUntilTheRoleIsReplaced() {
    assertThat(rights()).isEqualTo("write");
    storage.restart();
    assertThat(rights()).isEqualTo("write");
    replaceRole();
    assertThat(rights()).isEqualTo("none");
  }

  private void createRole() {
    TestDatabase.administer("CREATE ROLE \"%s\" LOGIN PASSWORD '%s'".formatted(role, password));
  }

  private void replaceRole() {
    dropRole();
    createRole();
  }

  private void fillVolume() {
    admin.set(Changes.retention(null, Duration.ofDays(1)));
    sql.run(
        """
        SELECT pgnfs.write_text('data', 'file', 'text');
        SELECT pgnfs.set_xattr('data', 'file', 'user.a', 'a');
        SELECT pgnfs.symlink('data', 'link', 'file');
        SELECT pgnfs.create_snapshot('data', 'monday')""");
  }

  /** Makes every call, each in a transaction that is rolled back. */
  private void assertRoleHasOnly(Right... rights) {
    List<Right> held = List.of(rights);
    try (Tables session = login()) {
      for (Right needed : Right.values()) {
        for (String call : CALLS.get(needed)) {
          String failure = session.failureOf("BEGIN; SELECT * FROM pgnfs." + call);
          session.run("ROLLBACK");
          assertThat(failure)
              .as("%s with %s", call, held)
              .isEqualTo(held.contains(needed) ? ALLOWED : REFUSED);
        }
      }
      assertThat(session.number("SELECT count(*) FROM pgnfs.files WHERE volume = 'data'"))
          .isEqualTo(held.contains(Right.READ) ? 3 : 0);
      assertThat(
              session.text("SELECT max(writable::text) FROM pgnfs.volumes() WHERE volume = 'data'"))
          .isEqualTo(held.isEmpty() ? null : String.valueOf(held.contains(Right.WRITE)));
    }
  }

  /** A role that has a privilege cannot be dropped, so this takes it back. */
  private void whileRoleMayCreate(Runnable action) {
    sql.run("GRANT EXECUTE ON FUNCTION pgnfs.create_volume TO \"%s\"".formatted(role));
    try {
      action.run();
    } finally {
      sql.run("REVOKE EXECUTE ON FUNCTION pgnfs.create_volume FROM \"%s\"".formatted(role));
    }
  }

  private Tables login() {
    TestDatabase database = storage.database();
    return new Tables(database.address().with(database.name(), role, password));
  }

  private String rights() {
    try (Tables session = login()) {
      return session.text(
          "SELECT coalesce(max(CASE WHEN writable THEN 'write' ELSE 'read' END), 'none') FROM pgnfs.volumes()");
    }
  }
}
