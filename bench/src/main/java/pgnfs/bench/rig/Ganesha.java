package pgnfs.bench.rig;

import static com.google.common.base.Verify.verify;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** NFS-Ganesha, the peer, as bench/tools/with-ganesha runs it around a command. */
public final class Ganesha {
  public static final String NAME = "Ganesha";

  private static final String VARIABLE = "GANESHA_URL";
  private static final Pattern URL =
      Pattern.compile("nfs://127\\.0\\.0\\.1/(\\w+)\\?nfsport=(\\d+)&mountport=(\\d+)");

  private Ganesha() {}

  public static boolean isRunning() {
    return !System.getenv().getOrDefault(VARIABLE, "").isEmpty();
  }

  public static Endpoint endpoint() {
    Matcher url = URL.matcher(System.getenv().getOrDefault(VARIABLE, ""));
    verify(url.matches(), "%s is not as with-ganesha sets it", VARIABLE);
    return new Endpoint(
        NAME, Integer.parseInt(url.group(2)), Integer.parseInt(url.group(3)), url.group(1));
  }

  /**
   * Runs a command beside a Ganesha, in a network of their own, and returns its exit status.
   *
   * @param directory where Ganesha keeps its files
   */
  public static int runBeside(List<String> command, Path directory, PrintStream out)
      throws IOException, InterruptedException {
    List<String> whole = new ArrayList<>(command);
    whole.add(0, Tools.inProject("bench/tools/with-ganesha").toString());
    var builder = new ProcessBuilder(whole).redirectError(ProcessBuilder.Redirect.INHERIT);
    builder
        .environment()
        .put("TMPDIR", Files.createDirectories(directory).toAbsolutePath().toString());
    Process script = builder.start();
    // The script cleans up once its command has ended, and would not pass a signal on.
    var onExit =
        new Thread(
            () -> {
              script.children().forEach(ProcessHandle::destroy);
              script.onExit().join();
            });
    Runtime.getRuntime().addShutdownHook(onExit);
    script.getInputStream().transferTo(out);
    return script.waitFor();
  }
}
