package pgnfs.launch;

import java.io.IOException;
import java.util.List;

/** Starts one build of pgnfs, on one database. */
@FunctionalInterface
public interface Launcher {
  Child start(List<String> arguments) throws IOException;
}
