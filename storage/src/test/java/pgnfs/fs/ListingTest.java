package pgnfs.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.fs.FsError.ACCESS_DENIED;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;

class ListingTest extends OnFreshVolume {
  private List<Name> fill(int count) {
    List<Name> names = IntStream.range(0, count).mapToObj(i -> Name.of("f" + i)).toList();
    names.forEach(name -> file(top, name, 0644));
    return names;
  }

  private Map<Name, Long> cookies() {
    return items(top).stream().collect(Collectors.toMap(Page.Item::name, Page.Item::cookie));
  }

  @Test
  void pagesShowEachEntryOnceInCookieOrder() {
    List<Name> names = fill(25);
    List<Page.Item> items = Listings.after(fs, top, 0, 4);
    assertThat(items).extracting(Page.Item::name).containsExactlyInAnyOrderElementsOf(names);
    assertThat(items).extracting(Page.Item::cookie).isSorted().doesNotHaveDuplicates();
    assertThat(items.get(0).cookie()).isGreaterThanOrEqualTo(Page.FIRST_COOKIE);
  }

  @Test
  void pageThatHoldsTheFinalEntryIsTheLast() {
    fill(1);
    assertThat(fs.list(OWNER, top, 0, 1).last()).isTrue();
  }

  @Test
  void cookieOutlivesItsEntryAndARestart() {
    fill(6);
    List<Page.Item> items = items(top);
    items.subList(0, 4).forEach(item -> fs.remove(OWNER, top, item.name(), Removal.FILE));
    restart();
    assertThat(Listings.after(fs, top, items.get(2).cookie(), 1)).isEqualTo(items.subList(4, 6));
  }

  @Test
  void cookieBeyondEveryEntryEndsTheListing() {
    fill(1);
    assertThat(Listings.after(fs, top, Long.MAX_VALUE, 1)).isEmpty();
  }

  @Test
  void renameWithinADirectoryKeepsTheCookie() {
    file(top, A, 0644);
    long cookie = cookies().get(A);
    fs.rename(OWNER, top, A, top, B);
    assertThat(cookies()).isEqualTo(Map.of(B, cookie));
  }

  @Test
  void replacedNameKeepsItsCookie() {
    file(top, A, 0644);
    file(top, B, 0644);
    long cookie = cookies().get(B);
    fs.rename(OWNER, top, A, top, B);
    assertThat(cookies()).isEqualTo(Map.of(B, cookie));
  }

  @Test
  void listingNeedsReadPermissionAndTellsOfSearchPermission() {
    InodeId directory = directory(top, A, 0741);
    assertThat(fs.list(OWNER, directory, 0, 1).searchable()).isTrue();
    assertThat(fs.list(COLLEAGUE, directory, 0, 1).searchable()).isFalse();
    assertRefused(ACCESS_DENIED, () -> fs.list(STRANGER, directory, 0, 1));
  }

  @Test
  void listingShowsUnstableWrites() {
    fs.write(OWNER, file(top, A, 0644), 10, Bytes.utf8("x"), Stability.UNSTABLE);
    assertThat(items(top).get(0).file().size()).isEqualTo(11);
  }

  @Test
  void namesAreBytesThatNothingFoldsOrNormalizes() {
    List<Name> names =
        List.of(
            A,
            Name.of("A"),
            Name.of("a "),
            Name.of("\u00e9"),
            Name.of("e\u0301"),
            Name.of("x".repeat(Name.MAX_BYTES)),
            new Name(Bytes.wrap(new byte[] {(byte) 0xe9})));
    names.forEach(name -> file(top, name, 0644));
    restart();
    assertThat(names(top)).containsExactlyInAnyOrderElementsOf(names);
  }
}
