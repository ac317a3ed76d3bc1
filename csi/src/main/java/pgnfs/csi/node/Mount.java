package pgnfs.csi.node;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import pgnfs.fs.MountProof;

/**
 * A line of Linux's table of mounts, as proc_pid_mountinfo(5) describes it. Reading that never
 * waits for a server, as looking at the mount itself would.
 *
 * @param keyId empty unless it is a claim
 */
record Mount(String target, boolean isReadOnly, Optional<Long> keyId) {
  private static final Path TABLE = Path.of("/proc/self/mountinfo");
  private static final Pattern ESCAPE = Pattern.compile("\\\\([0-7]{3})");
  private static final Pattern CLAIM =
      Pattern.compile(".* - nfs4 \\S*:/([^/\\s]+)/? .*", Pattern.DOTALL);

  static List<Mount> all() {
    try {
      String table = new String(Files.readAllBytes(TABLE), StandardCharsets.UTF_8);
      return Splitter.on('\n').omitEmptyStrings().splitToStream(table).map(Mount::parse).toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the topmost mount on a path that has no symbolic link. */
  static Optional<Mount> at(Path target) {
    return all().stream()
        .filter(mount -> mount.target.equals(target.toString()))
        .reduce((lower, upper) -> upper);
  }

  static Mount parse(String line) {
    List<String> fields = Splitter.on(' ').splitToList(line);
    Matcher claim = CLAIM.matcher(line);
    return new Mount(
        ESCAPE
            .matcher(fields.get(4))
            .replaceAll(
                octal ->
                    Matcher.quoteReplacement(
                        Character.toString(Integer.parseInt(octal.group(1), 8)))),
        fields.get(5).startsWith("ro"),
        claim.matches() ? MountProof.in(claim.group(1)).map(MountProof::keyId) : Optional.empty());
  }
}
