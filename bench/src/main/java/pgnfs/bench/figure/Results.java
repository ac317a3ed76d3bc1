package pgnfs.bench.figure;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A directory in which runs gather their results. Each experiment has a file with every sample, and
 * all tables and charts are made from those files.
 */
public final class Results {
  /** The project's pages that have results: a few rows, a summary, and all tables. */
  public static final List<String> PAGES =
      List.of("README.md", "docs/performance.md", "bench/RESULTS.md");

  private static final Gson JSON = new GsonBuilder().disableHtmlEscaping().create();

  /** A place in a page for one experiment's results, and what it holds now. */
  private static final Pattern PLACE =
      Pattern.compile(
          "(?<start><!-- results of (?<name>[\\w-]+) -->\n)(?:(?!<!-- ).)*?(?<end><!-- end of results -->)",
          Pattern.DOTALL);

  /** A table's row that quotes medians. A comment after its last cell says which. */
  private static final Pattern QUOTE =
      Pattern.compile(
          "^(?<label>\\|[^|\n]*\\|)(?<cells>.*\\|)"
              + "(?<source> <!-- (?<name>[\\w-]+)(?: (?<table>\\d+))?: (?<keys>.+) -->)$",
          Pattern.MULTILINE);

  private interface Filler {
    String fill(Matcher match, Result result) throws IOException;
  }

  private final Path directory;

  public Results(Path directory) {
    this.directory = directory;
  }

  public Optional<Result> find(String name) throws IOException {
    Path file = fileOf(name);
    return Files.exists(file)
        ? Optional.of(JSON.fromJson(Files.readString(file), Result.class))
        : Optional.empty();
  }

  /** Replaces an experiment's result. */
  public void put(Result result) throws IOException {
    Files.createDirectories(directory);
    // So that an interrupted run does not cost the earlier ones.
    Path fresh = directory.resolve(result.name() + ".new");
    Files.writeString(fresh, JSON.toJson(result));
    Files.move(fresh, fileOf(result.name()), StandardCopyOption.ATOMIC_MOVE);
  }

  /** Writes results.md, with those of the experiments that have results, and returns it. */
  public Path summarize(List<String> names) throws IOException {
    Path page = directory.resolve("results.md");
    var text = new StringBuilder("# Results\n");
    for (String name : names) {
      Optional<Result> result = find(name);
      if (result.isPresent()) {
        text.append("\n## ").append(name).append("\n\n").append(result.get().render(page));
      }
    }
    return Files.writeString(page, text);
  }

  /**
   * Fills a page's places and quoting rows. One whose experiment has no result here stays as it is.
   *
   * @return the experiments whose results were put in
   */
  public Set<String> publish(Path page) throws IOException {
    Set<String> filled = new LinkedHashSet<>();
    String text = Files.readString(page);
    text =
        fill(
            text,
            PLACE,
            filled,
            (place, result) ->
                place.group("start") + result.render(page) + "\n" + place.group("end"));
    Files.writeString(page, fill(text, QUOTE, filled, Results::quote));
    return filled;
  }

  private String fill(String text, Pattern pattern, Set<String> filled, Filler filler)
      throws IOException {
    var whole = new StringBuilder();
    Matcher match = pattern.matcher(text);
    while (match.find()) {
      Optional<Result> result = find(match.group("name"));
      if (result.isPresent()) {
        match.appendReplacement(whole, Matcher.quoteReplacement(filler.fill(match, result.get())));
        filled.add(result.get().name());
      }
    }
    return match.appendTail(whole).toString();
  }

  private static String quote(Matcher row, Result result) {
    int table = row.group("table") == null ? 0 : Integer.parseInt(row.group("table"));
    int cells = CharMatcher.is('|').countIn(row.group("cells"));
    List<Double> medians =
        Splitter.on("; ")
            .splitToStream(row.group("keys"))
            .flatMap(key -> result.report().medians(table, key).stream())
            .toList();
    checkArgument(medians.size() >= cells, "%s lacks figures for %s", result.name(), row.group());
    return medians.stream()
        .limit(cells)
        .map(median -> " " + Report.format(median) + " |")
        .collect(Collectors.joining("", row.group("label"), row.group("source")));
  }

  private Path fileOf(String name) {
    return directory.resolve(name + ".json");
  }
}
