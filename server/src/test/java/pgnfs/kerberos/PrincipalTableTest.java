package pgnfs.kerberos;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.charset.Charset;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgnfs.base.Bytes;
import pgnfs.base.UserError;

/** A line that could match no ticket must not be taken, or its user would become anonymous. */
class PrincipalTableTest {
  private static PrincipalTable parse(byte[] contents) {
    return PrincipalTable.parse(Path.of("table"), Bytes.wrap(contents));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          bob@R 1 1            | UTF-16     | not UTF-8
          bob@R 1 1            | UTF-16LE   | not UTF-8
          josé@R 1 1           | ISO-8859-1 | not UTF-8
          bob@R\u00A01 1       | UTF-8      | no-break space
          bob@R\u200B 1 1      | UTF-8      | zero width space
          “bob@R” 1 1          | UTF-8      | curly quote
          "bob@R" 1 1          | UTF-8      | remove the quotes
          'bob@R' 1 1          | UTF-8      | remove the quotes
          "bob smith@R" 1 1    | UTF-8      | remove the quotes
          ann@R,bob@R 1 1      | UTF-8      | one principal
          bob@R, 1 1           | UTF-8      | one principal
          bob@R;1;1            | UTF-8      | one principal
          """)
  void causeIsNamed(String line, Charset encoding, String cause) {
    assertThatThrownBy(() -> parse(line.getBytes(encoding)))
        .isInstanceOf(UserError.class)
        .hasMessageStartingWith("In table, line 1: ")
        .hasMessageContaining(cause);
  }

  @Test
  void commentsMayHoldAnythingAndNamesAccentsAndApostrophes() {
    assertThat(parse("o'neil@R 1 1 # José\u00A0«x»\u0085y".getBytes(ISO_8859_1)).users())
        .containsOnlyKeys("o'neil@R");
    assertThat(parse(Bytes.utf8("josé-b@R 1 1 # “x”\u2028y").toArray()).users())
        .containsOnlyKeys("josé-b@R");
  }
}
