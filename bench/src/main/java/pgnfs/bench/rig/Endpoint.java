package pgnfs.bench.rig;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import pgnfs.testing.Relay;

/** A volume of some NFS server on this machine, under the name that tables give it. */
public record Endpoint(String name, int port, int mountPort, String volume) {
  public Mount mount() throws IOException {
    InetAddress host = InetAddress.getLoopbackAddress();
    return new Mount(
        new InetSocketAddress(host, port), new InetSocketAddress(host, mountPort), volume);
  }

  public Clients clients(int count) throws IOException {
    List<Mount> mounts = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      mounts.add(mount());
    }
    return new Clients(mounts);
  }

  public Endpoint named(String other) {
    return new Endpoint(other, port, mountPort, volume);
  }

  /** The same volume, with its NFS calls passing through a relay. */
  Endpoint behind(Relay relay) {
    return new Endpoint(name, relay.port(), mountPort, volume);
  }

  @Override
  public String toString() {
    return name;
  }
}
