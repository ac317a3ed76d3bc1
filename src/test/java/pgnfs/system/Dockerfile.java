package pgnfs.system;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What docker/Dockerfile and .dockerignore say, for tests that follow them without an engine. */
final class Dockerfile {
  static final Path PROJECT = Path.of("../..").toAbsolutePath().normalize();

  /** One stage's instructions, each on one line. */
  record Stage(List<String> lines) {
    /** What follows the keyword, for each instruction that has it. */
    List<String> all(String keyword) {
      return lines.stream()
          .filter(line -> line.startsWith(keyword + " "))
          .map(line -> line.substring(keyword.length() + 1))
          .toList();
    }

    String only(String keyword) {
      return Iterables.getOnlyElement(all(keyword));
    }

    /** The JSON array with which an instruction ends. */
    List<String> command(String keyword) throws IOException {
      String text = only(keyword);
      return Json.strings(Json.parse(text.substring(text.indexOf('['))));
    }
  }

  private Dockerfile() {}

  static Stage buildStage() throws IOException {
    return stage(1);
  }

  static Stage finalStage() throws IOException {
    return stage(2);
  }

  private static Stage stage(int number) throws IOException {
    String text = Files.readString(PROJECT.resolve("docker/Dockerfile")).replace("\\\n", "");
    String stage = Splitter.on(Pattern.compile("(?m)^FROM ")).splitToList(text).get(number);
    return new Stage(stage.lines().toList());
  }

  /** Copies those files of a checkout that Docker would send to a build. */
  static Path copyContext(Path checkout, Path target) throws IOException {
    List<String> rules =
        Files.readAllLines(checkout.resolve(".dockerignore")).stream()
            .filter(line -> !line.isBlank() && !line.startsWith("#"))
            .toList();
    try (Stream<Path> files = Files.walk(checkout)) {
      for (Path file : files.filter(Files::isRegularFile).map(checkout::relativize).toList()) {
        if (isSent(file, rules)) {
          Files.createDirectories(target.resolve(file).getParent());
          Files.copy(checkout.resolve(file), target.resolve(file));
        }
      }
    }
    return target;
  }

  /** The last rule that matches a file, or a directory above it, decides. */
  private static boolean isSent(Path file, List<String> rules) {
    boolean sent = true;
    for (String rule : rules) {
      String glob = "glob:" + rule.replaceFirst("^!", "") + "{,/**}";
      if (FileSystems.getDefault().getPathMatcher(glob).matches(file)) {
        sent = rule.startsWith("!");
      }
    }
    return sent;
  }
}
