package pgnfs.system;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** A page of the manual, whose commands a test runs. */
record Page(String name) {
  /** Returns its blocks of code in one language, in their order. */
  List<String> blocks(String language) throws IOException {
    return blocksIn(text(), language);
  }

  /** Returns those of one section, which has a heading of the second level. */
  List<String> blocks(String heading, String language) throws IOException {
    return Pattern.compile("\n## ")
        .splitAsStream(text())
        .filter(section -> section.startsWith(heading + "\n"))
        .map(section -> blocksIn(section, language))
        .findFirst()
        .orElseThrow(() -> new AssertionError(name + " has no section " + heading));
  }

  private String text() throws IOException {
    return Files.readString(Path.of("../../docs", name));
  }

  private static List<String> blocksIn(String text, String language) {
    return Pattern.compile("(?s)```" + language + "\n(.*?)```")
        .matcher(text)
        .results()
        .map(block -> block.group(1))
        .toList();
  }
}
