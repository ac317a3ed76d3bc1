package pgnfs.bench.figure;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A directory in which runs gather their results. Each experiment has a file with every sample, and
 * all tables and charts are made from those files.
 */
public final class Results {
  private static final Gson JSON = new GsonBuilder().disableHtmlEscaping().create();

  /** A place in a page for one experiment's results, and what it holds now. */
  private static final Pattern PLACE =
      Pattern.compile(
          "(<!-- results of ([\\w-]+) -->\n)(?:(?!<!-- ).)*?(<!-- end of results -->)",
          Pattern.DOTALL);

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
   * Fills a page's places. One whose experiment has no result here stays as it is.
   *
   * @return the experiments whose places were filled
   */
  public List<String> publish(Path page) throws IOException {
    List<String> filled = new ArrayList<>();
    var text = new StringBuilder();
    Matcher place = PLACE.matcher(Files.readString(page));
    while (place.find()) {
      Optional<Result> result = find(place.group(2));
      if (result.isPresent()) {
        place.appendReplacement(
            text, "$1" + Matcher.quoteReplacement(result.get().render(page)) + "\n$3");
        filled.add(result.get().name());
      }
    }
    Files.writeString(page, place.appendTail(text));
    return filled;
  }

  private Path fileOf(String name) {
    return directory.resolve(name + ".json");
  }
}
