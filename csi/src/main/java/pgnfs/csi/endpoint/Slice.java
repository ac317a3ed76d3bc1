package pgnfs.csi.endpoint;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The record of where the Service leads, which is changed by compare-and-swap. */
interface Slice {
  /** A pod's address, and the incarnation of the server name for which that pod published it. */
  record Endpoint(String address, int incarnation) {}

  record Seen(String version, @Nullable Endpoint endpoint) {}

  Seen read() throws IOException;

  /** Returns false, and changes nothing, if the slice has been written since it was seen. */
  boolean replace(Seen seen, @Nullable Endpoint endpoint) throws IOException;
}
