package pgnfs.cli;

import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import org.slf4j.LoggerFactory;

/**
 * Handles SIGHUP. Java's only way to is {@code sun.misc.Signal}, which JEP 260 keeps available. It
 * is reached by reflection, because naming it gives a warning that cannot be suppressed.
 */
final class Hangup {
  private Hangup() {}

  /** Returns false if the signal cannot be had: under nohup, with java -Xrs, or on Windows. */
  static boolean handle(Runnable action) {
    try {
      Class<?> signal = Class.forName("sun.misc.Signal");
      Class<?> handler = Class.forName("sun.misc.SignalHandler");
      var run =
          MethodHandles.lookup()
              .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
              .bindTo(action);
      Object hangup = signal.getConstructor(String.class).newInstance("HUP");
      Object adapter =
          MethodHandleProxies.asInterfaceInstance(
              handler, MethodHandles.dropArguments(run, 0, signal));
      Object previous = signal.getMethod("handle", signal, handler).invoke(null, hangup, adapter);
      // The JVM leaves alone a signal that the process was started to ignore.
      return !handler.getField("SIG_IGN").get(null).equals(previous);
    } catch (ReflectiveOperationException e) {
      LoggerFactory.getLogger(Hangup.class).debug("SIGHUP cannot be handled.", e);
      return false;
    }
  }
}
