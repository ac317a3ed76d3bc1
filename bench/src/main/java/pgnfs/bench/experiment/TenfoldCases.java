package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import com.google.common.io.Resources;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads the table of {@link Tenfold}, whose opening comment describes its form. */
final class TenfoldCases {
  /** What grows, its usual size, and the cases that run on one volume in turn. */
  record Dimension(String name, int usual, List<Case> cases) {}

  /** A call, and a condition that holds after it. A call with none reads, and is the condition. */
  record Case(String name, String call, String check) {
    boolean isTimed() {
      return !name.equals("-");
    }

    boolean isCommand() {
      return call.startsWith("pgnfs ");
    }

    boolean isReader() {
      return isTimed() && check.isEmpty();
    }
  }

  private TenfoldCases() {}

  static List<Dimension> read() throws IOException {
    String text = Resources.toString(Resources.getResource(Tenfold.class, "tenfold.txt"), UTF_8);
    Map<String, List<List<String>>> groups = new HashMap<>();
    List<Dimension> dimensions = new ArrayList<>();
    for (String paragraph : Splitter.on("\n\n").split(text)) {
      List<List<String>> rows =
          paragraph
              .replace("\n  ", " ")
              .lines()
              .filter(line -> !line.startsWith("#"))
              .map(Splitter.on(" | ").trimResults()::splitToList)
              .toList();
      if (!rows.isEmpty()) {
        List<String> head = rows.get(0);
        groups.put(head.get(0), rows.subList(1, rows.size()));
        if (head.size() > 1) {
          List<Case> cases = expand(groups, head.get(0), "");
          dimensions.add(new Dimension(head.get(0), Integer.parseInt(head.get(1)), cases));
        }
      }
    }
    return dimensions;
  }

  private static List<Case> expand(
      Map<String, List<List<String>>> groups, String group, String argument) {
    List<Case> cases = new ArrayList<>();
    for (List<String> row : requireNonNull(groups.get(group), group)) {
      verify(row.size() == 2 || row.size() == 3, "not a case: %s", row);
      String second = row.get(1).replace("{x}", argument);
      String third = row.size() > 2 ? row.get(2).replace("{x}", argument) : "";
      if (row.get(0).equals("+")) {
        cases.addAll(expand(groups, second, third));
      } else {
        cases.add(new Case(row.get(0).replace("{x}", argument), second, third));
      }
    }
    return cases;
  }
}
