package pgnfs.nfs3;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgnfs.base.Bytes;
import pgnfs.cli.service.ServiceFixture;
import pgnfs.wire.Nfs3Client.Entries;
import pgnfs.wire.Nfs3Client.Entry;

class ListingTest extends ServiceFixture {
  private List<String> populate(int count) throws IOException {
    var names = new ArrayList<>(List.of(".", ".."));
    for (int i = 0; i < count; i++) {
      names.add(i + "x".repeat(i % 50));
      client.create(root, names.get(i + 2));
    }
    return names;
  }

  @Test
  void dotsComeFirstAndCanBeResumedFrom() throws IOException {
    Bytes directory = client.mkdir(root, "d", 0755);
    Entries all = client.readdir(directory, 0, 4096);
    assertThat(all.entries())
        .extracting(Entry::name, Entry::cookie, Entry::fileId)
        .containsExactly(
            tuple(".", 1L, client.getattr(directory).fileId()),
            tuple("..", 2L, client.getattr(root).fileId()));
    assertThat(all.eof()).isTrue();
    assertThat(client.readdir(directory, 1, 4096).entries()).containsExactly(all.entries().get(1));
    assertThat(client.readdir(directory, 2, 4096)).isEqualTo(new Entries(List.of(), true, 104));
  }

  @ParameterizedTest
  @CsvSource({"false, 190", "false, 1024", "true, 340", "true, 4096"})
  void pagesKeepToTheirSizeAndMissNothingWhileEntriesAreRemoved(boolean plus, int count)
      throws IOException {
    List<String> expected = populate(100);
    var names = new ArrayList<String>();
    long cookie = 0;
    for (boolean eof = false; !eof; ) {
      Entries page =
          plus
              ? client.readdirplus(root, cookie, count, count)
              : client.readdir(root, cookie, count);
      assertThat(page.bytes()).isLessThanOrEqualTo(count);
      for (Entry entry : page.entries()) {
        names.add(entry.name());
        cookie = entry.cookie();
        if (cookie > 2) {
          client.remove(root, entry.name());
        }
      }
      eof = page.eof();
    }
    assertThat(names).containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  void dircountLimitsTheNamesButAlwaysAllowsOne() throws IOException {
    populate(5);
    assertThat(client.readdirplus(root, 0, 3 * 24, 65_536).entries()).hasSize(3);
    assertThat(client.readdirplus(root, 2, 1, 65_536).entries()).hasSize(1);
    assertThat(client.readdirplus(root, 0, -1, -1).entries()).hasSize(7);
  }

  @Test
  void replyWithoutRoomForAnEntryIsTooSmall() throws IOException {
    assertFails(TOOSMALL, () -> client.readdir(root, 2, 103));
    assertFails(TOOSMALL, () -> client.readdir(root, 0, 131));
    assertThat(client.readdir(root, 0, 132).entries()).hasSize(1);
  }

  @Test
  void cookieThatNoEntryCanHaveIsRefused() {
    assertFails(BAD_COOKIE, () -> client.readdir(root, -1, 4096));
  }

  @Test
  void readdirplusGivesHandlesOnlyToThoseWhoMaySearch() throws IOException {
    Bytes directory = client.mkdir(root, "d", 0744);
    Bytes file = client.create(directory, "a");
    assertThat(client.readdirplus(directory, 2, 4096, 4096).entries())
        .extracting(Entry::handle, Entry::stat)
        .containsExactly(tuple(file, client.getattr(file)));
    assertThat(client.as(USER).readdirplus(directory, 2, 4096, 4096).entries())
        .extracting(Entry::name, Entry::handle, Entry::stat)
        .containsExactly(tuple("a", null, null));
  }
}
