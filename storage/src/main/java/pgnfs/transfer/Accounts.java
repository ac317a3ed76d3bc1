package pgnfs.transfer;

import com.sun.jna.Native;
import com.sun.jna.Platform;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Finds the numbers for the names in an archive's ACLs. Its owners are taken by number, so a name
 * that one of its headers has paired with a number keeps that. Others are looked up on this
 * machine, as GNU tar does.
 */
final class Accounts {
  private static final int MAX_NAMES = 100_000;

  private record Account(String name, boolean isGroup) {}

  private final Map<Account, Optional<Integer>> known = new HashMap<>();

  void learn(String name, boolean isGroup, int id) {
    if (!name.isEmpty() && known.size() < MAX_NAMES) {
      known.put(new Account(name, isGroup), Optional.of(id));
    }
  }

  Optional<Integer> idOf(String name, boolean isGroup) {
    var account = new Account(name, isGroup);
    return known.size() < MAX_NAMES
        ? known.computeIfAbsent(account, Accounts::lookUp)
        : known.getOrDefault(account, Optional.empty());
  }

  private static synchronized Optional<Integer> lookUp(Account account) {
    if (!Platform.isLinux()) {
      return Optional.empty();
    }
    byte[] name = Pax.bytes(account.name() + "\0").toArray();
    return Optional.ofNullable(account.isGroup() ? Libc.getgrnam(name) : Libc.getpwnam(name))
        .map(entry -> entry.getInt(2L * Native.POINTER_SIZE));
  }
}
