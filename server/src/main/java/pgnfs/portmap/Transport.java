package pgnfs.portmap;

/** A transport, as each version of the portmapper names it. */
enum Transport {
  TCP(6, "tcp"),
  UDP(17, "udp");

  private final int protocol;
  private final String netid;

  Transport(int protocol, String netid) {
    this.protocol = protocol;
    this.netid = netid;
  }

  int protocol() {
    return protocol;
  }

  String netid(boolean ipv6) {
    return ipv6 ? netid + "6" : netid;
  }

  boolean hasNetid(String name) {
    return name.equals(netid(false)) || name.equals(netid(true));
  }
}
