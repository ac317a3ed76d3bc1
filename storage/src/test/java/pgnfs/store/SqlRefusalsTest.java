package pgnfs.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.testing.Changes;

/** Bad input to the API. Each line of a table is an SQLSTATE and a call that must fail with it. */
class SqlRefusalsTest extends SqlFixture {
  @BeforeEach
  void makeOneOfEach() {
    call("write_text", "'file', 'text'");
    call("write_text", "'dir/inner', 'text'");
    call("symlink", "'link', 'file'");
    call("set_xattr", "'file', 'user.a', 'a'");
    call("create_snapshot", "'monday'");
  }

  @Test
  void writersOfContents() {
    assertRefused(
        """
        22004 write_text('data', 'new', NULL)
        22004 write_text('data', NULL, 'a')
        42704 write_text('absent', 'new', 'a')
        42704 write_text(NULL, 'new', 'a')
        58P02 write_text('data', 'file', 'a', overwrite => false)
        42809 write_text('data', 'dir', 'a')
        42809 write_text('data', 'link', 'a')
        42809 write_text('data', 'file/new', 'a')
        42602 write_text('data', 'dir/../new', 'a')
        42622 write_text('data', repeat('n', 256), 'a')
        22023 write_text('data', '/', 'a')
        22023 write_text('data', 'uploads/', 'a')
        22023 write_text('data', 'file', 'a', mode => 'rw')
        22023 write_text('data', 'parent/new', 'a', uid => -1)
        22023 write_at('data', 'file', -1, 'a')
        22023 write_at('data', 'file', NULL, 'a')
        22004 write_at('data', 'file', 0, NULL)
        54000 write_at('data', 'file', 9223372036854775807, 'a')
        54000 write_at('data', 'new', 9223372036854775807, 'a')
        42809 write_at('data', 'dir', 0, 'a')
        22023 truncate('data', 'file', -1)
        22023 truncate('data', 'file', NULL)
        58P01 truncate('data', 'absent')
        42809 truncate('data', 'dir')
        42809 truncate('data', 'link')""");
  }

  @Test
  void writersOfAttributes() {
    assertRefused(
        """
        22004 chmod('data', 'file', NULL)
        22023 chmod('data', 'file', '0648')
        22023 chmod('data', 'file', '17777')
        22023 chmod('data', 'file', 'u+x')
        58P01 chmod('data', 'absent', '0600')
        42809 chmod('data', 'link', '0600')
        22023 touch('data', 'file', '3000-01-01')
        22023 touch('data', 'file', 'infinity')
        22004 chown('data', 'file')
        22023 chown('data', 'file', -1)
        22023 chown('data', 'file', gid => 4294967296)
        58P01 chown('data', 'absent/file', 1)
        22023 make_directory('data', 'dir', mode => '9')
        42809 make_directory('data', 'file')
        42809 touch('data', 'file/new')
        22004 set_xattr('data', 'file', 'user.a', NULL)
        42602 set_xattr('data', 'file', NULL, 'a')
        42602 set_xattr('data', 'file', 'user.', 'a')
        42602 set_xattr('data', 'file', 'trusted.a', 'a')
        42622 set_xattr('data', 'file', 'user.' || repeat('n', 251), 'a')
        54000 set_xattr('data', 'file', 'user.a', repeat('v', 65537)::bytea)
        54000 set_xattr('data', 'dir', 'user.' || n, repeat('v', 65536)::bytea) FROM generate_series(1, 4) n
        54000 set_xattr('data', 'dir', 'user.' || n, '') FROM generate_series(1, 1025) n
        54000 set_xattr('data', 'dir', 'user.' || lpad(n::text, 250, '0'), '') FROM generate_series(1, 256) n
        42809 set_xattr('data', 'link', 'user.a', 'a')
        58P01 set_xattr('data', 'absent', 'user.a', 'a')
        42704 remove_xattr('data', 'file', 'user.b')
        42602 remove_xattr('data', 'file', 'a')
        58P01 remove_xattr('data', 'absent', 'user.a')""");
  }

  @Test
  void writersOfNames() {
    assertRefused(
        """
        22023 symlink('data', 'new', '')
        22023 symlink('data', 'new', NULL)
        42622 symlink('data', 'new', repeat('t', 4096))
        58P02 symlink('data', 'link', 'file')
        58P01 copy('data', 'absent', 'new')
        22004 copy('data', 'file', NULL)
        22023 copy('data', 'file', 'file')
        22023 copy('data', 'dir', 'dir/new')
        22023 copy('data', 'file', '/')
        58P02 copy('data', 'file', 'dir/inner', overwrite => false)
        58P02 copy('data', 'dir', 'file')
        42809 copy('data', 'file', 'dir')
        42704 copy('data', 'file', 'new', as_of => 'absent')""");
  }

  @Test
  void readers() {
    assertRefused(
        """
        58P01 read_text('data', 'absent')
        42809 read_text('data', 'dir')
        58P01 read_link('data', 'absent')
        42809 read_link('data', 'file')
        58P01 read_xattr('data', 'absent', 'user.a')
        42602 read_xattr('data', 'file', 'a')
        58P01 usage('data', 'absent')
        42704 path_of('data', 1, 'absent')""");
  }

  @Test
  void functionsOnVolumes() {
    assertRefused(
        """
        42602 create_volume(NULL)
        42602 create_volume('a/b')
        42602 create_volume(repeat('n', 129))
        42710 create_volume('data')
        22023 create_volume('new', size => -1)
        22023 create_volume('new', files => -1)
        22023 create_volume('new', as_of => 'monday')
        42704 create_volume('new', server => 'absent')
        42704 create_volume('new', from_volume => 'absent')
        42704 create_volume('new', from_volume => 'data', as_of => 'absent')
        42704 drop_volume('absent')
        42710 create_snapshot('data', 'monday')
        42704 drop_snapshot('data', 'absent')
        42704 drop_snapshot('data', NULL)
        42704 restore('data', 'absent')
        42704 restore('data', NULL)
        42704 restore('data', 'monday', 'absent')""");
    assertThat(sql.number("SELECT count(*) FROM pgnfs.volumes()")).isEqualTo(1);
    assertThat(sql.number("SELECT count(*) FROM pgnfs.snapshots('data')")).isEqualTo(1);
  }

  @Test
  void readOnlyVolume() {
    admin.set(Changes.readOnly(true));
    assertRefused(
        """
        55000 write_text('data', 'new', 'a')
        55000 write_at('data', 'file', 0, 'a')
        55000 truncate('data', 'file')
        55000 chmod('data', 'file', '0600')
        55000 chown('data', 'file', 1)
        55000 touch('data', 'file')
        55000 symlink('data', 'new', 'file')
        55000 set_xattr('data', 'file', 'user.b', 'b')
        55000 remove_xattr('data', 'file', 'user.a')
        55000 copy('data', 'file', 'new')
        55000 restore('data', 'monday')""");
  }

  private void assertRefused(String table) {
    assertSoftly(
        softly ->
            table
                .lines()
                .map(line -> line.split(" ", 2))
                .forEach(
                    row ->
                        softly
                            .assertThat(sql.failureOf("SELECT pgnfs." + row[1]))
                            .as(row[1])
                            .isEqualTo(row[0])));
    assertThat(paths()).isEqualTo("/ /dir /dir/inner /file /link");
    assertThat(contents("file")).isEqualTo("text");
  }
}
