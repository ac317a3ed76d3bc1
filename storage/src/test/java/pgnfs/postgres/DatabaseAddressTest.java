package pgnfs.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DatabaseAddressTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          postgres://ann@db/files                        | jdbc:postgresql://db:5432/files
          postgresql://ann@db:6000                       | jdbc:postgresql://db:6000/ann
          postgres://ann@[::1]:6000/my%20files           | jdbc:postgresql://[::1]:6000/my%20files
          postgres://ann@a,b:6000/files                  | jdbc:postgresql://a:5432,b:6000/files
          postgres:///files?host=db&port=6000            | jdbc:postgresql://db:6000/files
          jdbc:postgresql://db/files?user=ann&password=x | jdbc:postgresql://db:5432/files
          """)
  void eachFormOfUrlNamesItsServer(String url, String jdbcUrl) {
    assertThat(DatabaseAddress.parse(url).jdbcUrl()).isEqualTo(jdbcUrl);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "postgres://ann:a%2Fb+c%20@:d@db/files?sslmode=require&connect_timeout=3",
        "jdbc:postgresql://db/files?user=ann&password=a/b%2Bc+@:d&sslmode=require&connectTimeout=3"
      })
  void passwordAndParametersReachTheDriverButNoMessage(String url) {
    var address = DatabaseAddress.parse(url);

    assertThat(address.properties())
        .containsEntry("user", "ann")
        .containsEntry("password", "a/b+c @:d")
        .containsEntry("sslmode", "require")
        .containsEntry("connectTimeout", "3");
    assertThat(address).hasToString("postgres://ann@db:5432/files");
    assertThat(DatabaseAddress.parse(address.urlWithPassword()).properties())
        .isEqualTo(address.properties());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "mysql://ann:secret@db/files",
        "postgres://ann:secret/files",
        "postgres://ann:1/secret@db/files",
        "postgres://ann:1?secret@db/files",
        "postgres://ann:secret%@db/files",
        "postgres://ann:secret@db:99999/files",
        "postgres://ann:secret@::1/files"
      })
  void malformedUrlIsRefusedWithoutBeingRepeated(String url) {
    assertThatThrownBy(() -> DatabaseAddress.parse(url))
        .isInstanceOf(SetupException.class)
        .hasMessageStartingWith("The database URL must look like")
        .hasMessageNotContaining("secret")
        .hasNoCause();
  }
}
