package pgnfs.kerberos;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgnfs.base.Bytes;
import pgnfs.base.UserError;
import pgnfs.fs.Caller;

class MappingTest {
  private static PrincipalTable parse(String text) {
    return PrincipalTable.parse(Path.of("table"), Bytes.utf8(text));
  }

  @Test
  void tableFromAnyEditorIsRead() {
    assertThat(parse("\uFEFF# Ours.\r\n\r\n a#b@R\t1 2,3 # Why.\r\nnfs/c1@R 4294967294 0").users())
        .isEqualTo(Map.of("a#b@R", new Caller(1, 2, List.of(3)), "nfs/c1@R", Caller.of(-2, 0)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          bob@R 1000            | PRINCIPAL UID GID
          bob@R 1000 100, 27    | PRINCIPAL UID GID
          bob 1000 100          | not a whole principal
          *@R 1000 100          | not a whole principal
          bob@R bob 100         | "bob" is not a number
          bob@R 1000 100,       | "" is not a number
          bob@R 4294967295 100  | is not a number
          ann@R 2 2             | listed twice
          """)
  void mistakeIsNamedWithItsLine(String line, String explanation) {
    assertThatThrownBy(() -> parse("ann@R 1 1\n" + line))
        .isInstanceOf(UserError.class)
        .hasMessageStartingWith("In table, line 2: ")
        .hasMessageContaining(explanation);
  }

  @Test
  void ruleGivesAccountsOnlyToTheServicesOwnRealm() throws IOException {
    assertThat(Accounts.of("root@OURS", "nfs/host@OURS")).extracting(Caller::uid).isEqualTo(0);
    for (String other :
        List.of("root@THEIRS", "root@URS", "root\\@OURS@THEIRS", "0@OURS", "-u@OURS")) {
      assertThat(Accounts.of(other, "nfs/host@OURS")).as(other).isNull();
    }
  }
}
