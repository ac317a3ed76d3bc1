package pgnfs.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgnfs.base.Bytes;
import pgnfs.fs.InodeId;

/** rsync judges a second import: the same source and flags give the same tree. */
class MirrorIT extends TransferFixture {
  private static final ImportOptions DELETE = options(true, false, null);

  private static final List<String> NAMES = List.of("a", "b", "c.tmp", "logs");
  private static final List<String> PATTERNS =
      List.of(
          "*.tmp",
          "/logs",
          "logs/",
          "a/b",
          "/a/*/b",
          "**/b/a",
          "/b/**/a",
          "[!a-b].tm?",
          "/b/***",
          "[[:lower:]]/c.*",
          "a**logs");

  /** Each gets a path, a second one, and a number that is new. Most fail on most trees. */
  private static final List<String> CHANGES =
      List.of(
          "mkdir -p %1$s",
          "mkdir -p $(dirname %1$s); seq %3$d >%1$s",
          "mkdir -p $(dirname %1$s); seq %3$d >%1$s",
          "rm -rf %1$s",
          "rm -rf %1$s; mkdir -p %1$s; seq %3$d >%1$s/a",
          "rm -rf %1$s; seq %3$d >%1$s",
          "rm -rf %1$s; ln -s nowhere/%3$d %1$s",
          "mv -T %1$s %2$s",
          "chmod 7$((%3$d %% 8))0 %1$s",
          "chown -h %3$d %1$s",
          "chgrp -h %3$d %1$s",
          "setfattr -n user.k -v %3$d %1$s",
          "setfattr -x user.k %1$s");

  @BeforeEach
  void requireRsync() {
    requireProgram("/usr/bin/rsync");
  }

  @Test
  void randomChangesAndExclusionsEndAsWithRsync() throws IOException {
    long seed = Long.getLong("pgnfs.seed", 1);
    var random = new Random(seed);
    sh("mkdir in rsynced");
    for (int round = 0; round < Integer.getInteger("pgnfs.mirror.rounds", 8); round++) {
      var script = new StringBuilder("set +e; exec &>/dev/null; cd in");
      for (int i = 0; i < 25; i++) {
        script
            .append("; ")
            .append(
                pick(random, CHANGES).formatted(path(random), path(random), 1 + 25 * round + i));
      }
      String[] patterns =
          round % 3 == 0
              ? new String[0]
              : new String[] {pick(random, PATTERNS), pick(random, PATTERNS)};
      String flags =
          Stream.of(patterns).map(" --exclude='%s'"::formatted).collect(Collectors.joining());
      sh(script + "; cd ..; tar --format=pax --xattrs -cf in.tar -C in .; rm -rf out");
      boolean isWhole =
          sh("rsync -aX -@-1 --delete%s in/ rsynced &>/dev/null && echo ok || true"
                  .formatted(flags))
              .equals("ok\n");
      problems.clear();

      importFrom(random.nextBoolean() ? "in" : "in.tar", "/", options(true, false, null, patterns));

      // Both fail where a file is to replace a directory that holds an excluded one.
      assertThat(problems.isEmpty())
          .as("seed %d, round %d: %s", seed, round, problems)
          .isEqualTo(isWhole);
      if (!isWhole) {
        // rsync has then emptied that directory as far as it could, even if it is itself excluded.
        sh("rsync -aX -@-1 --delete in/ rsynced");
        importFrom("in", "/", DELETE);
      }
      exportTo("out");
      if (patterns.length > 0) {
        // What is excluded can keep a directory that the source lacks, and so has no time for.
        sh("find out rsynced -type d -exec touch -d 2020-01-01 {} +");
      }
      assertThat(describe("out"))
          .as("seed %d, round %d,%s", seed, round, flags)
          .containsExactlyElementsOf(describe("rsynced"));
    }
  }

  @Test
  void secondPassReadsAndCommitsNothingAndCountsWhatWasNewer() throws IOException {
    sh(
        "mkdir -p in/d in/e; cd in; seq 9 | tee a b d/c >e/big; ln a d/a; ln -s a l; setfattr -n user.k -v 1 b d; touch -d 2020-01-01 a b; cd e; seq 400 | xargs touch");
    importFrom("in");
    long position = tables.number("SELECT max(position) FROM log");

    Report same = importFrom("in", "/", DELETE);

    assertThat(same)
        .returns(0L, Report::bytes)
        .returns(409L, Report::unchanged)
        .returns(409L, Report::files);
    assertThat(tables.number("SELECT max(position) FROM log")).isEqualTo(position);
    tables.run(
        "SELECT pgnfs.write_file('data', 'b', 'newer'), pgnfs.write_file('data', 'd/.pgnfs-partial-0', '')");
    InodeId before = served("a");
    sh("chmod 600 in/e/big");
    assertThat(importFrom("in", "/", DELETE))
        .returns(1L, Report::newerReplaced)
        .returns(18L, Report::bytes)
        .returns(1L, Report::deleted);
    assertThat(served("a")).isEqualTo(before);
    exportTo("out");
    assertSameTree("out", "in");
  }

  @Test
  void dryRunListsWhatTheRealOneDoes() throws IOException {
    sh(
        "mkdir -p in/gone; cd in; echo 1 | tee same edited hidden opened >gone/f; ln same twin; touch -d 2020-01-01 *; tar --format=pax --sort=name -cf ../a .");
    importFrom("a");
    sh(
        "cd in; rm -r gone; echo 2 | tee new hidden >edited; ln new other; chmod 666 opened; touch -d 2020-01-01 hidden; tar --format=pax --sort=name -cf ../a .");
    long position = tables.number("SELECT max(position) FROM log");
    List<String> quick = new ArrayList<>();
    List<String> thorough = new ArrayList<>();

    importFrom("a", "/", options(true, false, quick::add));
    Report foreseen = importFrom("a", "/", options(true, true, thorough::add));

    assertThat(quick)
        .containsExactly(
            "update ./",
            "copy ./edited",
            "copy ./new",
            "update ./opened",
            "link ./other",
            "delete ./gone/f",
            "delete ./gone/");
    assertThat(thorough).contains("copy ./hidden").doesNotContain("copy ./same", "link ./twin");
    assertThat(tables.number("SELECT max(position) FROM log")).isEqualTo(position);
    assertThat(importFrom("a", "/", options(true, true, null)))
        .returns(foreseen.unchanged(), Report::unchanged)
        .returns(foreseen.deleted(), Report::deleted)
        .returns(foreseen.files(), Report::files);
  }

  @Test
  void archiveThatMayBeCutShortOrHasARefusedMemberDeletesNothing() throws IOException {
    sh(
        "mkdir in; touch in/a in/b; tar -cf - -C in a | head -c 512 >cut || true; tar -P -cf bad -C in a b --transform s,b,../b,");
    importFrom("in");

    assertThatThrownBy(() -> importFrom("cut", "/", DELETE)).hasMessageContaining("no end marker");
    importFrom("bad", "/", DELETE);

    assertThat(problems).last().asString().contains("nothing else is deleted");
    assertThat(served()).containsExactlyInAnyOrder("a", "b");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
      tar -g list -cf x -C in .; is incremental
      tar -g list --format=pax -cf x -C in .; is incremental
      tar -cf x -C in missing || true; has no member
      tar -cf x -C in a b && dd if=/dev/zero of=x seek=2 count=1 conv=notrunc; where a header may have been
      tar -cf x -C in a empty b && dd if=/dev/zero of=x seek=2 count=1 conv=notrunc; where a header may have been
      """)
  void archiveThatNeedNotListEveryFileDeletesNothing(String command, String reason)
      throws IOException {
    sh(
        "mkdir in; echo 1 | tee in/a >in/b; touch in/empty; sleep 0.02; tar -g list -cf full -C in .");
    importFrom("in");
    sh("exec 2>/dev/null; " + command);

    assertThatThrownBy(() -> importFrom("x", "/", DELETE)).hasMessageContaining(reason);

    assertThat(served()).containsExactlyInAnyOrder("a", "b", "empty");
  }

  @Test
  void inheritedAccessThatTheSourceTakesBackIsTakenBackInOnePass() throws IOException {
    requireProgram("/usr/bin/setfacl");
    sh("mkdir -p in/d; setfacl -dm u:5:rx in/d; mkdir in/d/e; touch in/d/f in/d/e/g");
    importFrom("in");
    assertThat(tables.number("SELECT count(acl) FROM inode")).isEqualTo(4);
    sh("mkdir -p plain/e; touch plain/f plain/e/g");
    importFrom("plain", "d", options(false, false, null));

    sh("rm -r in/d/*; setfacl -b in/d; cp -a plain/* in/d");
    importFrom("in", "/", DELETE);

    assertThat(tables.number("SELECT count(acl) FROM inode")).isZero();
  }

  @Test
  void accessThatTheSourceTakesBackIsTakenBack() throws IOException {
    requireProgram("/usr/bin/setfacl");
    sh("mkdir -p in/d; touch in/f; setfacl -m u:5:r in/d in/f");
    importFrom("in");
    assertThat(tables.number("SELECT count(acl) FROM inode")).isEqualTo(2);
    sh("setfacl -b in/d in/f");

    importFrom("in", "/", DELETE);

    assertThat(tables.number("SELECT count(acl) FROM inode")).isZero();
  }

  @Test
  void deletionStaysInItsSubdirectory() throws IOException {
    sh("mkdir -p in/d other; touch in/kept in/d/gone other/new");
    importFrom("in");

    importFrom("other", "d", DELETE);

    assertThat(tables.text("SELECT string_agg(path, ' ' ORDER BY path) FROM pgnfs.tree('data')"))
        .isEqualTo("/ /d /d/new /kept");
  }

  private static ImportOptions options(
      boolean deletes,
      boolean comparesContents,
      @Nullable Consumer<String> dryRun,
      String... patterns) {
    return new ImportOptions(
        false,
        deletes,
        comparesContents,
        Stream.of(patterns).map(Bytes::utf8).map(Exclusion::parse).toList(),
        dryRun);
  }

  private static String path(Random random) {
    return Stream.generate(() -> pick(random, NAMES))
        .limit(1 + random.nextInt(3))
        .collect(Collectors.joining("/"));
  }

  private static String pick(Random random, List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
