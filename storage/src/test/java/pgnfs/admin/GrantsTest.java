package pgnfs.admin;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.store.SqlFixture;
import pgnfs.testing.Tables;
import pgnfs.testing.TestDatabase;

class GrantsTest extends SqlFixture {
  /** What a restore into another cluster leaves: an identifier and an oid that mean nothing. */
  private static final String FROM_ANOTHER_CLUSTER =
      "UPDATE pgnfs_store.volume_grant SET cluster = 1, role_oid = 10";

  private static final String FROM_THE_LAST_RELEASE =
      "UPDATE pgnfs_store.volume_grant SET cluster = NULL, role_oid = NULL";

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

  private String rights() {
    TestDatabase database = storage.database();
    try (var session = new Tables(database.address().with(database.name(), role, password))) {
      return session.text(
          "SELECT coalesce(max(CASE WHEN writable THEN 'write' ELSE 'read' END), 'none') FROM pgnfs.volumes()");
    }
  }
}
