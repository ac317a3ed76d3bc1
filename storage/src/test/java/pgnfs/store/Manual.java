package pgnfs.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** The pages under docs/. */
final class Manual {
  private Manual() {}

  static String page(String name) throws IOException {
    return Files.readString(Path.of("../docs", name));
  }

  /** Returns a page's blocks of code in one language, in their order. */
  static List<String> blocks(String page, String language) throws IOException {
    return Pattern.compile("```" + language + "\n(.*?);?\n```", Pattern.DOTALL)
        .matcher(page(page))
        .results()
        .map(each -> each.group(1))
        .toList();
  }
}
