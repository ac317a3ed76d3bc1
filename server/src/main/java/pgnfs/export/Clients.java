package pgnfs.export;

import static pgnfs.watch.SettingsText.require;

import com.google.common.net.InternetDomainName;
import java.net.InetAddress;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import pgnfs.watch.SettingsText.Mistake;

/** The clients that a rule is for. */
sealed interface Clients permits Addresses, Clients.Host, Clients.Wildcard {
  static Clients parse(String text) {
    require(
        !text.startsWith("@"),
        "\"%s\" is a netgroup, which is not supported; name its hosts or their network",
        text);
    require(
        !text.startsWith("gss/"),
        "\"%s\" is an old way to ask for Kerberos; write *(sec=%s)",
        text,
        text.substring(text.indexOf('/') + 1));
    if (text.matches("\\*|[0-9.]*|\\[[0-9.]{7,}]|.*[:/].*")) {
      return Addresses.parse(text);
    }
    String name = text.toLowerCase(Locale.ROOT).replaceFirst("\\.$", "");
    if (name.matches(".*[*?\\[].*")) {
      return Wildcard.parse(name);
    }
    require(
        name.matches("[a-z0-9_.-]+") && InternetDomainName.isValid(name),
        "\"%s\" is neither an address nor a host name",
        text);
    require(
        Rights.DEFAULTS.with(name) == null,
        "\"%s\" is an option, so put it in parentheses right after its client",
        text);
    return new Host(name);
  }

  /** Tells whether a client is one of these. {@link HostNames} says how that may wait or fail. */
  boolean contains(InetAddress client, HostNames names, boolean mayBlock);

  /** exports(5) ranks single hosts over networks, those over wildcards, and those over "*". */
  int specificity();

  /** Tells whether exports(5), which takes the first of equal rank, never reaches later clients. */
  default boolean hides(Clients later) {
    return equals(later);
  }

  default boolean isLoopback() {
    return false;
  }

  /** Names them at the start of a sentence. */
  String describe(boolean needsPrivilege);

  /** The addresses that a name has. */
  record Host(String name) implements Clients {
    @Override
    public boolean contains(InetAddress client, HostNames names, boolean mayBlock) {
      return names.addressesOf(name).contains(client);
    }

    @Override
    public int specificity() {
      return Integer.MAX_VALUE - 1;
    }

    @Override
    public String describe(boolean needsPrivilege) {
      return "The host " + name;
    }

    @Override
    public String toString() {
      return name;
    }
  }

  /** The hosts whose names match a pattern, in which "*" and "?" match dots too. */
  record Wildcard(String text, Pattern pattern) implements Clients {
    /** More could make a match take long. */
    private static final int MAX_STARS = 3;

    private static final int MAX_LENGTH = 255;

    static Wildcard parse(String text) {
      require(
          !text.replaceAll("\\[.*?]", "?").matches("[0-9.*?]*[0-9][0-9.*?]*"),
          "\"%s\" has a wildcard, which works only for names; give a network such as 10.0.0.0/24",
          text);
      require(
          text.length() <= MAX_LENGTH
              && text.matches("(?:[a-z0-9_.*?-]|\\[[!^]?[a-z0-9_-]++])++")
              && text.chars().filter(c -> c == '*').count() <= MAX_STARS,
          "\"%s\" is no pattern for host names, which has *, ? or [0-9], and at most three *",
          text);
      String regex =
          text.replace(".", "\\.").replace("?", ".").replace("*", ".*").replace('!', '^');
      try {
        return new Wildcard(text, Pattern.compile(regex));
      } catch (PatternSyntaxException e) {
        throw new Mistake("\"" + text + "\" has a range that runs backwards");
      }
    }

    @Override
    public boolean contains(InetAddress client, HostNames names, boolean mayBlock) {
      return names.nameOf(client, mayBlock).filter(pattern.asMatchPredicate()).isPresent();
    }

    @Override
    public int specificity() {
      return -1;
    }

    @Override
    public boolean hides(Clients later) {
      return later instanceof Wildcard other && text.equals(other.text);
    }

    @Override
    public String describe(boolean needsPrivilege) {
      return "Every host whose name matches " + text;
    }

    @Override
    public String toString() {
      return text;
    }
  }
}
