package pgnfs.kerberos;

import static java.util.Objects.requireNonNull;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.Caller;

/**
 * The rule for principals that no table lists: NAME@REALM, of the service's own realm, is this
 * machine's account NAME. The programs id(1) and getent(1) are asked, so accounts and groups from
 * LDAP or SSSD count too.
 */
final class Accounts {
  /** Not a number, which id(1) would take for a uid, and not a service, which has a slash. */
  private static final Pattern USER = Pattern.compile("[A-Za-z_][\\w.-]*");

  /** Groups of Active Directory have spaces in their names. */
  private static final Pattern GROUP = Pattern.compile("[A-Za-z_][\\w. -]*");

  /** A line of group(5), up to its gid. */
  private static final Pattern GROUP_LINE = Pattern.compile("[^:]*:[^:]*:(\\d+):");

  private static final int PATIENCE_SECONDS = 10;

  private record Name(String text, boolean isGroup) {}

  /** A recursive chown gives the same name for each file, and must not start a program for each. */
  private final Cache<Name, Optional<Integer>> ids =
      CacheBuilder.newBuilder().maximumSize(1024).expireAfterWrite(Duration.ofSeconds(10)).build();

  /**
   * Returns null if the rule gives no account. Waits.
   *
   * @throws IOException if id(1) does not answer: as nobody, a user would make files not their own
   */
  static @Nullable Caller of(String principal, String service) throws IOException {
    int at = principal.indexOf('@');
    String name = principal.substring(0, Math.max(at, 0));
    if (!USER.matcher(name).matches()
        || !principal.substring(at).equals(service.substring(service.lastIndexOf('@')))) {
      return null;
    }
    List<Integer> uid = numbers("-u", name);
    List<Integer> groups = uid.isEmpty() ? uid : numbers("-G", name);
    return groups.isEmpty()
        ? null
        : new Caller(uid.get(0), groups.get(0), groups.subList(1, groups.size()));
  }

  /** Returns the number of this machine's account or group of that name. Waits. */
  Optional<Integer> idOf(String name, boolean isGroup) throws IOException {
    if (!(isGroup ? GROUP : USER).matcher(name).matches()) {
      return Optional.empty();
    }
    try {
      return ids.get(
          new Name(name, isGroup),
          () -> isGroup ? gidOf(name) : numbers("-u", name).stream().findFirst());
    } catch (ExecutionException e) {
      throw new IOException(requireNonNull(e.getCause()).getMessage(), e);
    }
  }

  private static Optional<Integer> gidOf(String name) throws IOException {
    Matcher line = GROUP_LINE.matcher(ask("getent", "group", name));
    return line.lookingAt() ? Optional.of((int) Long.parseLong(line.group(1))) : Optional.empty();
  }

  /** Returns the numbers that id(1) prints, which are none if there is no such account. */
  private static List<Integer> numbers(String option, String name) throws IOException {
    return Splitter.on(CharMatcher.whitespace())
        .omitEmptyStrings()
        .splitToStream(ask("id", option, name))
        .map(number -> (int) Long.parseLong(number))
        .toList();
  }

  /** Reads while the program runs, since the members of a large group do not fit into a pipe. */
  private static String ask(String... command) throws IOException {
    Process program =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD).start();
    CompletableFuture<Process> ended =
        program.onExit().orTimeout(PATIENCE_SECONDS, TimeUnit.SECONDS);
    CompletableFuture<Process> stopped = ended.exceptionally(late -> program.destroyForcibly());
    try (InputStream output = program.getInputStream()) {
      byte[] printed = output.readAllBytes();
      stopped.join();
      if (ended.isCompletedExceptionally()) {
        throw new IOException("'" + String.join(" ", command) + "' gave no answer");
      }
      return new String(printed, StandardCharsets.US_ASCII);
    }
  }
}
