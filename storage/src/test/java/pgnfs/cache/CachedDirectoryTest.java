package pgnfs.cache;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.fs.Name;
import pgnfs.model.Entry;
import pgnfs.model.EntryPage;

class CachedDirectoryTest {
  private static final long NUMBER = 7;

  private final Map<Name, Entry> truth = new HashMap<>();
  private final Set<Name> told = new HashSet<>();
  private final Set<Long> cookies = new HashSet<>();
  private CachedDirectory cached = new CachedDirectory(NUMBER);

  @ParameterizedTest
  @ValueSource(ints = {3, 20, 300})
  void answersWhatItWasToldAndNothingFalse(int names) {
    var random = new Random(names);
    for (int step = 0; step < 20_000; step++) {
      Name name = Name.of("n".repeat(random.nextInt(3)) + random.nextInt(names));
      long cookie = random.nextBoolean() ? 0 : anyCookie(random);
      int limit = 1 + random.nextInt(names);
      switch (random.nextInt(8)) {
        case 0, 1 -> change(name, new Entry(NUMBER, name, newCookie(random), 2 + step));
        case 2 -> change(name, null);
        case 3 -> rename(name, Name.of("" + random.nextInt(names)));
        case 4 -> tell(name);
        case 5 -> {
          if (random.nextInt(20) == 0) {
            addPage(cookie, limit);
          }
        }
        default -> {
          if (random.nextInt(500) == 0) {
            cached = new CachedDirectory(NUMBER);
            told.clear();
          }
        }
      }
      checkName(name);
      checkPage(cookie, limit);
    }
  }

  @Test
  void namesThatCameAndWentTakeNoRoom() {
    cached.addPage(0, new EntryPage(List.of(), true));
    for (int i = 3; i < 10_000; i++) {
      Name name = Name.of("name " + i);
      cached.put(name, new Entry(NUMBER, name, i, i));
      cached.put(name, null);
    }
    assertThat(cached.weight()).isLessThan(1000);
  }

  private void checkName(Name name) {
    Optional<Entry> found = cached.find(name);
    if (told.contains(name) || cached.isListedUpTo(Long.MAX_VALUE) || found != null) {
      assertThat(found).isEqualTo(Optional.ofNullable(truth.get(name)));
    }
  }

  private void checkPage(long cookie, int limit) {
    List<Entry> known =
        after(cookie).stream().filter(e -> cached.isListedUpTo(e.cookie())).toList();
    boolean complete = cached.isListedUpTo(Long.MAX_VALUE);
    assertThat(cached.page(cookie, limit))
        .isEqualTo(
            known.isEmpty() && !complete ? null : new EntryPage(known, complete).limit(limit));
  }

  private void addPage(long cookie, int limit) {
    EntryPage page = new EntryPage(after(cookie), true).limit(limit);
    boolean continues = cached.isListedUpTo(cookie);
    cached.addPage(cookie, page);
    for (Entry entry : page.entries()) {
      told.add(entry.name());
      assertThat(cached.isListedUpTo(entry.cookie()) || !continues).isTrue();
    }
    assertThat(cached.isListedUpTo(Long.MAX_VALUE) || !continues || !page.last()).isTrue();
  }

  /** The new name comes first, so that for a moment two entries have one cookie. */
  private void rename(Name from, Name to) {
    Entry old = truth.get(from);
    if (old != null && !from.equals(to)) {
      change(to, new Entry(NUMBER, to, old.cookie(), old.inode()));
      change(from, null);
    }
  }

  private void change(Name name, Entry entry) {
    truth.compute(name, (key, old) -> entry);
    tell(name);
  }

  private void tell(Name name) {
    cached.put(name, truth.get(name));
    told.add(name);
  }

  private List<Entry> after(long cookie) {
    return truth.values().stream()
        .filter(entry -> entry.cookie() > cookie)
        .sorted(Comparator.comparingLong(Entry::cookie))
        .toList();
  }

  private long anyCookie(Random random) {
    return after(random.nextInt(1 << 20)).stream().findFirst().map(Entry::cookie).orElse(1L << 20);
  }

  private long newCookie(Random random) {
    return random.longs(3, 1 << 20).filter(cookies::add).findFirst().orElseThrow();
  }
}
