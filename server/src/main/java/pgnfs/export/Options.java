package pgnfs.export;

import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import java.util.List;
import java.util.regex.Pattern;
import pgnfs.fs.Caller;
import pgnfs.rpc.Credential;

/** The options of a rule. */
record Options(boolean readOnly, boolean rootSquash, boolean allSquash, int anonUid, int anonGid) {
  private static final int NOBODY = 65_534;

  /** No file can belong to this id, which chown(2) reads as "no change". */
  private static final int NO_ID = -1;

  /** The defaults of exports(5). */
  static final Options DEFAULTS = new Options(true, true, false, NOBODY, NOBODY);

  /** Options that ask for what the server does anyway, or only permit it to do less. */
  private static final Pattern HARMLESS =
      Pattern.compile(
          "a?sync|(no_)?wdelay|(no_)?subtree_check|insecure|(no)?hide|(no)?crossmnt"
              + "|insecure_locks|no_auth_nlm|no_acl|no_pnfs|sec=sys|xprtsec=none"
              + "|fsid=(?!0+$)[0-9a-fA-F-]+");

  /** Returns these options as changed by a list such as "rw,anonuid=7". */
  Options with(String list) {
    Options options = this;
    for (String option : Splitter.on(',').omitEmptyStrings().split(list)) {
      options = options.withOne(option);
    }
    return options;
  }

  Grant grant(Credential credential) {
    Caller caller =
        !allSquash && credential instanceof Credential.Sys sys
            ? squash(sys.claimed())
            : Caller.of(anonUid, anonGid);
    return new Grant(caller, readOnly);
  }

  String describeIdentity() {
    String anonymous = Integer.toUnsignedString(anonUid) + ":" + Integer.toUnsignedString(anonGid);
    if (allSquash) {
      return "always as the user " + anonymous;
    }
    return rootSquash
        ? "as any user but root, who becomes " + anonymous
        : "as any user, root included";
  }

  private Caller squash(Caller claimed) {
    List<Integer> groups = claimed.groups();
    if (rootSquash && groups.contains(0)) {
      groups = groups.stream().map(group -> squash(group, anonGid)).toList();
    }
    return new Caller(squash(claimed.uid(), anonUid), squash(claimed.gid(), anonGid), groups);
  }

  private int squash(int id, int anonymous) {
    return id == NO_ID || (rootSquash && id == 0) ? anonymous : id;
  }

  private Options withOne(String option) {
    String name = option.substring(0, option.indexOf('=') + 1);
    return switch (name.isEmpty() ? option : name) {
      case "ro", "rw" -> new Options(option.equals("ro"), rootSquash, allSquash, anonUid, anonGid);
      case "root_squash", "no_root_squash" ->
          new Options(readOnly, !option.startsWith("no_"), allSquash, anonUid, anonGid);
      case "all_squash", "no_all_squash" ->
          new Options(readOnly, rootSquash, !option.startsWith("no_"), anonUid, anonGid);
      case "anonuid=" -> new Options(readOnly, rootSquash, allSquash, id(name, option), anonGid);
      case "anongid=" -> new Options(readOnly, rootSquash, allSquash, anonUid, id(name, option));
      default -> {
        if (!HARMLESS.matcher(option).matches()) {
          throw new Mistake("the option \"" + option + "\" " + whyNot(name, option));
        }
        yield this;
      }
    };
  }

  private static String whyNot(String name, String option) {
    return switch (name.isEmpty() ? option : name) {
      case "secure" -> "is not supported, as clients may use any source port";
      case "sec=" -> "is not supported, as sys is the only flavor";
      case "xprtsec=" -> "is not supported, as there is no TLS";
      case "fsid=" -> "is not supported, as a volume is always mounted by its name";
      default -> "is unknown or not supported";
    };
  }

  private static int id(String name, String option) {
    // A negative number stands for its 32 bits, as in the traditional anonuid=-2.
    Long id = Longs.tryParse(option.substring(name.length()));
    if (id == null || id < Integer.MIN_VALUE || id >= 1L << 32 || id.intValue() == NO_ID) {
      throw new Mistake("the option \"" + option + "\" needs a number from 0 to 4294967294");
    }
    return id.intValue();
  }
}
