package pgnfs.export;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import com.google.common.primitives.Longs;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import pgnfs.access.identity.Flavor;
import pgnfs.access.identity.Origin;
import pgnfs.fs.Caller;
import pgnfs.watch.SettingsText.Mistake;

/** Reads one list of options, such as "sec=krb5p,rw,sec=sys,ro", on top of earlier ones. */
final class OptionsParser {
  /** Options that ask for what the server does anyway, or only permit it to do less. */
  private static final Pattern HARMLESS =
      Pattern.compile(
          "a?sync|(no_)?wdelay|(no_)?subtree_check|(no)?hide|(no)?crossmnt"
              + "|(no_)?acl|(no_)?pnfs|(no)?rdirplus|security_label|(mp|mountpoint)(=.*)?"
              + "|replicas=.*|reexport=(auto|predefined)-fsidnum|reexport=none");

  /** A number or a UUID, which may have any punctuation. */
  private static final Pattern FSID =
      Pattern.compile("root|0x\\p{XDigit}+|[\\p{XDigit}\\p{Punct}]+");

  private final Map<Flavor, Rights> flavors;
  private Rights common;
  private Set<Origin.Channel> channels;
  private Caller anonymous;
  private boolean secure;
  private boolean insecureLocks;
  private boolean isRoot;

  /** The flavors of the list's latest {@code sec=}, which the rights after it are for. */
  private List<Flavor> named = List.of();

  OptionsParser(Options earlier) {
    flavors = new LinkedHashMap<>(earlier.flavors());
    common = earlier.common();
    channels = earlier.channels();
    anonymous = earlier.anonymous();
    secure = earlier.secure();
    insecureLocks = earlier.insecureLocks();
    isRoot = earlier.isRoot();
  }

  Options read(String list) {
    Splitter.on(',').omitEmptyStrings().split(list).forEach(this::readOption);
    return new Options(
        common, ImmutableMap.copyOf(flavors), channels, anonymous, secure, insecureLocks, isRoot);
  }

  private void readOption(String option) {
    String name = option.substring(0, option.indexOf('=') + 1);
    String value = option.substring(name.length());
    switch (name.isEmpty() ? option : name) {
      case "sec=" -> readFlavors(choices(option, value, Flavor.values()));
      case "xprtsec=" -> readChannels(choices(option, value, Origin.Channel.values()));
      case "secure", "insecure" -> secure = option.equals("secure");
      case "insecure_locks", "no_auth_nlm" -> insecureLocks = true;
      case "secure_locks", "auth_nlm" -> insecureLocks = false;
      case "fsid=" -> readFsid(option, value);
      case "anonuid=" -> anonymous = Caller.of(id(option, value), anonymous.gid());
      case "anongid=" -> anonymous = Caller.of(anonymous.uid(), id(option, value));
      default -> readOther(option);
    }
  }

  private void readFlavors(List<Flavor> list) {
    if (named.isEmpty()) {
      flavors.clear();
    }
    named = list;
    for (Flavor flavor : list) {
      if (flavors.put(flavor, common) != null) {
        throw new Mistake("the flavor " + flavor + " is named twice");
      }
    }
  }

  private void readChannels(List<Origin.Channel> list) {
    channels = EnumSet.copyOf(list);
    if (channels.contains(Origin.Channel.TLS)) {
      channels.add(Origin.Channel.MTLS); // A certificate takes nothing away.
    }
  }

  private void readFsid(String option, String value) {
    if (!FSID.matcher(value).matches()) {
      throw wrong(option, "needs a number, a UUID or root");
    }
    isRoot = value.matches("root|(0x)?0+");
  }

  private void readOther(String option) {
    Rights changed = common.with(option);
    if (changed != null) {
      // exports(5) and Linux differ on what reaches a later sec=, so only restrictions do.
      common = named.isEmpty() ? changed : common.and(changed);
      flavors.replaceAll(
          (flavor, rights) ->
              named.isEmpty() || named.contains(flavor)
                  ? requireNonNull(rights.with(option))
                  : rights);
    } else if (!HARMLESS.matcher(option).matches()) {
      throw wrong(option, "is unknown or not supported");
    }
  }

  private static <T> List<T> choices(String option, String value, T[] all) {
    Map<String, T> byName = Maps.uniqueIndex(List.of(all), Object::toString);
    List<T> chosen = new ArrayList<>();
    for (String word : Splitter.on(':').split(value)) {
      T choice = byName.get(word);
      if (choice == null) {
        throw wrong(
            option, "needs some of " + String.join(", ", byName.keySet()) + ", joined by colons");
      }
      chosen.add(choice);
    }
    return chosen;
  }

  private static int id(String option, String value) {
    // A negative number stands for its 32 bits, as in the traditional anonuid=-2.
    Long id = Longs.tryParse(value);
    if (id == null || id < Integer.MIN_VALUE || id >= 1L << 32 || id.intValue() == Options.NO_ID) {
      throw wrong(option, "needs a number from 0 to 4294967294");
    }
    return id.intValue();
  }

  private static Mistake wrong(String option, String clause) {
    return new Mistake("the option \"" + option + "\" " + clause);
  }
}
