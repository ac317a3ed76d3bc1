package pgnfs.transfer;

import java.io.Closeable;
import java.io.IOException;

/** Where a tree is copied to. A {@link Refusal} concerns one file, and the copy goes on. */
interface Sink extends Closeable {
  void add(Member member, Contents contents) throws IOException;

  /** Adds a further name for a file that was added before. */
  void link(Member member, TreePath existing) throws IOException;

  /** Makes the copy complete and durable. Closing without it gives up. */
  void finish() throws IOException;
}
