package pgnfs.kerberos;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.Caller;

/**
 * The rule for principals that no table lists: NAME@REALM, of the service's own realm, is this
 * machine's account NAME. The program id(1) is asked, so accounts from LDAP or SSSD count too.
 */
final class Accounts {
  /** Not a number, which id(1) would take for a uid, and not a service, which has a slash. */
  private static final Pattern USER = Pattern.compile("([A-Za-z_][\\w.-]*)(@[^@]+)");

  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private Accounts() {}

  /**
   * Returns null if the rule gives no account. Waits.
   *
   * @throws IOException if id(1) does not answer: as nobody, a user would make files not their own
   */
  static @Nullable Caller of(String principal, String service) throws IOException {
    Matcher parts = USER.matcher(principal);
    if (!parts.matches() || !service.endsWith(parts.group(2))) {
      return null;
    }
    List<Integer> uid = ask("-u", parts.group(1));
    List<Integer> groups = uid.isEmpty() ? uid : ask("-G", parts.group(1));
    return groups.isEmpty()
        ? null
        : new Caller(uid.get(0), groups.get(0), groups.subList(1, groups.size()));
  }

  /** Returns the numbers that id(1) prints, which are none if there is no such account. */
  private static List<Integer> ask(String option, String name) throws IOException {
    Process id =
        new ProcessBuilder("id", option, name)
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    try (InputStream output = id.getInputStream()) {
      if (!id.waitFor(PATIENCE.toMillis(), TimeUnit.MILLISECONDS)) {
        throw new IOException("'id " + name + "' gave no answer");
      }
      return Splitter.on(CharMatcher.whitespace())
          .omitEmptyStrings()
          .splitToStream(new String(output.readAllBytes(), StandardCharsets.US_ASCII))
          .map(number -> (int) Long.parseLong(number))
          .toList();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    } finally {
      id.destroyForcibly();
    }
  }
}
