package pgnfs.store;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** The mode, uid and gid that SQL's writers are given are never ignored. */
class SqlAttributesTest extends SqlFixture {
  private static final String ACCESS = ", mode => '0640', uid => 7, gid => 8";
  private static final String[][] WRITERS = {
    {"write_file", "'new'"},
    {"write_file", "''"},
    {"write_text", "'new'"},
    {"append_file", "'new'"},
    {"append_file", "''"},
    {"write_at", "1, 'new'"},
    {"write_at", "1, ''"}
  };

  @Test
  void existingFileGetsWhatIsGiven() {
    for (String[] writer : WRITERS) {
      call("write_text", "'file', 'old', mode => '0600', uid => 1, gid => 2");
      call(writer[0], "'file', " + writer[1] + ACCESS);

      assertThat(access("file")).as(String.join(" ", writer)).isEqualTo("0640 7 8");
    }
    assertThat(storage.problems("data")).isEmpty();
  }

  @Test
  void extendedAttributeIsFoundByTheNameThatIsShown() {
    call("touch", "'file'");
    call("set_xattr", "'file', 'user.a\\b', 'value'");

    assertThat(
            sql.text(
                """
                SELECT name || ' ' || convert_from(pgnfs.read_xattr(volume, path, name), 'UTF8')
                  FROM (SELECT volume, path, jsonb_object_keys(xattrs) AS name FROM pgnfs.stat('data', 'file')) x"""))
        .isEqualTo("user.a\\\\b value");
  }

  @Test
  void programThatAWriteGivesAwayLosesSetuid() {
    for (String[] writer : WRITERS) {
      call("write_text", "'file', 'old', mode => '4755', uid => 1, gid => 2");
      call(writer[0], "'file', " + writer[1] + ", uid => 0");

      assertThat(access("file")).as(String.join(" ", writer)).isEqualTo("0755 0 2");
    }
  }

  @Test
  void existingFileKeepsWhatIsNotGiven() {
    for (String[] writer : WRITERS) {
      call("write_text", "'file', 'old', mode => '0600', uid => 1, gid => 2");
      call(writer[0], "'file', " + writer[1] + ", gid => 8");

      assertThat(access("file")).as(String.join(" ", writer)).isEqualTo("0600 1 8");
    }
  }

  @Test
  void existingDirectoryGetsWhatIsGivenAndKeepsTheRest() {
    call("make_directory", "'d'");
    call("make_directory", "'d'" + ACCESS);
    assertThat(access("d")).isEqualTo("0640 7 8");

    call("make_directory", "'d'");
    call("make_directory", "'d', uid => 9");
    assertThat(access("d")).isEqualTo("0640 9 8");

    call("make_directory", "'/'" + ACCESS);
    assertThat(access("/")).isEqualTo("0640 7 8");
  }

  @Test
  void parentsThatAreMadeGetTheOwnerButNotTheMode() {
    call("make_directory", "'top', uid => 1, gid => 2");
    for (String[] writer : WRITERS) {
      call(writer[0], "'top/a/b/file', " + writer[1] + ACCESS);
      assertThat(access("top/a/b/file")).isEqualTo("0640 7 8");
      assertParentsAreOwnedAndRemoveThem();
    }
    call("make_directory", "'top/a/b/c'" + ACCESS);
    assertThat(access("top/a/b/c")).isEqualTo("0640 7 8");
    assertParentsAreOwnedAndRemoveThem();

    call("symlink", "'top/a/b/link', 'target', uid => 7, gid => 8");
    assertThat(access("top/a/b/link")).isEqualTo("0777 7 8");
    assertParentsAreOwnedAndRemoveThem();
  }

  @Test
  void writingAndChownTakeSetuidUnlessTheModeIsGiven() {
    call("write_text", "'file', 'old', mode => '6755'");
    call("append_file", "'file', 'more', mode => '6755'");
    assertThat(access("file")).isEqualTo("6755 0 0");

    call("append_file", "'file', 'more'");
    assertThat(access("file")).isEqualTo("0755 0 0");

    call("chmod", "'file', '6755'");
    call("chown", "'file', gid => 8");
    assertThat(access("file")).isEqualTo("0755 0 8");
  }

  private void assertParentsAreOwnedAndRemoveThem() {
    assertThat(access("top")).isEqualTo("0755 1 2");
    assertThat(access("top/a")).isEqualTo("0755 7 8");
    assertThat(access("top/a/b")).isEqualTo("0755 7 8");
    call("remove", "'top/a', recursive => true");
  }

  private String access(String path) {
    return sql.text(
        "SELECT concat_ws(' ', mode, uid, gid) FROM pgnfs.stat('data', '%s')".formatted(path));
  }
}
