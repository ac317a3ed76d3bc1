package pgnfs.kerberos;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;

class RealmNamesTest {
  private static final PrincipalTable TABLE =
      new PrincipalTable(
          Map.of(
              "ann@OURS.ORG",
              Caller.of(1000, 100),
              "ann@THEIRS.ORG",
              Caller.of(2000, 100),
              "daemon@OURS.ORG",
              Caller.of(3000, 100)));

  private final RealmNames names = new RealmNames("OURS.ORG", () -> TABLE, new Accounts());

  @Test
  void tableComesBeforeTheMachinesAccounts() {
    assertThat(user("daemon@localdomain")).contains(3000);
    assertThat(user("root@localdomain")).contains(0);
  }

  @Test
  void domainOfAnotherListedRealmNeverMeansOurUsers() {
    assertThat(user("ann@ours.org")).contains(1000);
    assertThat(user("ann@theirs.org")).contains(2000);
    assertThat(user("root@theirs.org")).isEmpty();
  }

  @Test
  void groupIsTheMachinesAndNeverAUsersOwn() {
    assertThat(names.idOf(Bytes.utf8("root@ours.org"), true)).contains(0);
    assertThat(names.idOf(Bytes.utf8("ann@ours.org"), true)).isEmpty();
  }

  private Optional<Integer> user(String name) {
    return names.idOf(Bytes.utf8(name), false);
  }
}
