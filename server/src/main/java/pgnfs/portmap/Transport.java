package pgnfs.portmap;

import com.google.common.base.Ascii;

/** A transport, as each version of the portmapper names it. */
public enum Transport {
  TCP,
  UDP;

  /** Returns its number in IP. */
  int protocol() {
    return this == TCP ? 6 : 17;
  }

  String netid(boolean ipv6) {
    return Ascii.toLowerCase(name()) + (ipv6 ? "6" : "");
  }

  boolean hasNetid(String name) {
    return name.equals(netid(false)) || name.equals(netid(true));
  }
}
