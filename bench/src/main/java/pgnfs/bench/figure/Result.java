package pgnfs.bench.figure;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What an experiment found.
 *
 * @param conditions all that rounds must have in common to be counted together
 */
public record Result(String name, String conditions, Report report) {
  /** Returns the tables, each with a link to its chart, and writes those beside a page. */
  String render(Path page) throws IOException {
    Map<Table, String> links = new HashMap<>();
    List<Table> tables = report.tables();
    for (int i = 0; i < tables.size(); i++) {
      Table table = tables.get(i);
      Chart chart = table.chart();
      if (chart != null) {
        String file = "charts/%s-%d.svg".formatted(name, i + 1);
        Files.createDirectories(page.resolveSibling("charts"));
        Files.writeString(page.resolveSibling(file), chart.draw(table));
        links.put(table, "\n![%s](%s)\n".formatted(table.title(), file));
      }
    }
    return conditions + "\n\n" + report.markdown(table -> links.getOrDefault(table, ""));
  }
}
