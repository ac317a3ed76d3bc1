package pgnfs.store;

import com.github.luben.zstd.util.Native;
import com.google.common.base.Suppliers;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;
import pgnfs.base.UserError;

/**
 * Loads zstd's native code when it is first needed. That fails if it is unpacked where nothing may
 * run.
 */
final class ZstdLibrary {
  private static final String PROBLEM =
      "Cannot load the zstd library: give java -Djava.io.tmpdir a directory that is writable and not noexec.";

  private static final Supplier<Boolean> IS_LOADED = Suppliers.memoize(ZstdLibrary::load);

  private ZstdLibrary() {}

  static boolean isLoaded() {
    return IS_LOADED.get();
  }

  static void require() {
    if (!isLoaded()) {
      throw new UserError(PROBLEM);
    }
  }

  private static boolean load() {
    try {
      Native.load();
      return true;
    } catch (LinkageError e) {
      LoggerFactory.getLogger(ZstdLibrary.class)
          .error("{} Until then, new contents are stored as they are.", PROBLEM);
      return false;
    }
  }
}
