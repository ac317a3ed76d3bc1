package pgnfs.export;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import pgnfs.access.identity.Credential;
import pgnfs.access.identity.Flavor;
import pgnfs.access.identity.Origin;
import pgnfs.fs.Caller;

/**
 * The options of a rule.
 *
 * @param common what each {@code sec=} starts from
 * @param flavors those that are accepted, the preferred one first
 * @param secure whether a call without Kerberos must have a privileged origin
 * @param insecureLocks whether NFSv3's locks are served whatever their flavor and channel
 * @param isRoot whether the export is NFSv4's root for its clients
 */
record Options(
    Rights common,
    ImmutableMap<Flavor, Rights> flavors,
    Set<Origin.Channel> channels,
    Caller anonymous,
    boolean secure,
    boolean insecureLocks,
    boolean isRoot) {
  private static final int NOBODY = 65_534;

  /** No file can belong to this id, which chown(2) reads as "no change". */
  static final int NO_ID = -1;

  /** The defaults of exports(5). */
  static final Options DEFAULTS =
      new Options(
          Rights.DEFAULTS,
          ImmutableMap.of(Flavor.SYS, Rights.DEFAULTS, Flavor.NONE, Rights.DEFAULTS),
          EnumSet.allOf(Origin.Channel.class),
          Caller.of(NOBODY, NOBODY),
          /* secure= */ true,
          /* insecureLocks= */ false,
          /* isRoot= */ false);

  /** Returns null if such a call is admitted. */
  @Nullable DenialReason denial(Origin origin, Flavor flavor) {
    // A client that needs Kerberos learns so by a call with another flavor, from whatever port.
    boolean isSentToKerberos =
        !flavors.containsKey(flavor) && flavors.keySet().stream().anyMatch(Flavor::isKerberos);
    if (!admitsPort(origin, flavor) && !isSentToKerberos) {
      return DenialReason.PORT;
    }
    if (!channels.contains(origin.channel())) {
      return DenialReason.CHANNEL;
    }
    return flavors.containsKey(flavor) ? null : DenialReason.FLAVOR;
  }

  /** As in exports(5), Kerberos excuses the port and TLS does not, since it proves no user. */
  boolean admitsPort(Origin origin, Flavor flavor) {
    return !secure || origin.isPrivileged() || flavor.isKerberos();
  }

  /** Tells whether an origin can do under these options all that another can under its own. */
  boolean covers(Origin origin, Options theirs, Origin other) {
    return theirs.flavors.entrySet().stream()
        .filter(wanted -> theirs.denial(other, wanted.getKey()) == null)
        .allMatch(
            wanted ->
                denial(origin, wanted.getKey()) == null
                    && requireNonNull(flavors.get(wanted.getKey())).covers(wanted.getValue())
                    && anonymous.equals(theirs.anonymous));
  }

  Verdict judge(Origin origin, Credential credential) {
    DenialReason denial = denial(origin, credential.flavor());
    Grant grant =
        denial == null
            ? grant(credential, requireNonNull(flavors.get(credential.flavor())))
            : new Grant(anonymous, true);
    return new Verdict(denial, grant, flavors.keySet().asList());
  }

  /**
   * A lock's flavor tells nothing of its mount's, so it has the rights of the one that may write.
   */
  Verdict judgeLock(Origin origin, Credential credential) {
    if (!insecureLocks || !admitsPort(origin, credential.flavor())) {
      return judge(origin, credential);
    }
    Rights rights = Collections.min(flavors.values(), Comparator.comparing(Rights::readOnly));
    return new Verdict(null, grant(credential, rights), flavors.keySet().asList());
  }

  private Grant grant(Credential credential, Rights rights) {
    Caller user = credential.user();
    return new Grant(
        user == null || rights.allSquash() ? anonymous : squash(user, rights.rootSquash()),
        rights.readOnly());
  }

  private Caller squash(Caller user, boolean root) {
    List<Integer> groups = user.groups();
    if (root && groups.contains(0)) {
      groups = groups.stream().map(group -> squash(group, anonymous.gid(), root)).toList();
    }
    return new Caller(
        squash(user.uid(), anonymous.uid(), root),
        squash(user.gid(), anonymous.gid(), root),
        groups);
  }

  private static int squash(int id, int anonymous, boolean root) {
    return id == NO_ID || (root && id == 0) ? anonymous : id;
  }
}
