package pgnfs.transfer;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.fs.Ace;
import pgnfs.fs.Acl;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.NewFile;
import pgnfs.fs.Rights;

/** Linux judges: after an import, each user may do what the POSIX ACLs of the source allowed. */
class PosixAclIT extends TransferFixture {
  private static final int FILES = 60;

  /** Each is a uid and then gids. The files belong to 11:21. */
  private static final List<List<Integer>> USERS =
      List.of(
          List.of(11, 21),
          List.of(11, 22),
          List.of(12, 21),
          List.of(12, 29),
          List.of(13, 22),
          List.of(19, 21),
          List.of(19, 21, 22),
          List.of(19, 22, 23),
          List.of(19, 23),
          List.of(19, 29));

  @BeforeEach
  void requireRoot() throws IOException {
    requireProgram("/usr/bin/setfacl");
    assumeTrue(sh("id -u").equals("0\n"), "needs root");
  }

  @Test
  void randomListsGrantTheSameFromADirectoryAndFromEachFormOfArchive() throws IOException {
    requireProgram("/usr/bin/bsdtar");
    long seed = System.nanoTime();
    var random = new Random(seed);
    var script = new StringBuilder("chmod 755 .; mkdir in; cd in");
    for (int i = 0; i < FILES; i++) {
      script.append(
          "; touch %1$d; chown 11:21 %1$d; setfacl -n --set %2$s %1$d"
              .formatted(i, randomList(random)));
    }
    sh(
        script
            + "; tar --acls -cf ../text .; tar --xattrs --xattrs-include='*' -cf ../attribute .; bsdtar --acls -cf ../bsd .");
    Set<String> expected = grantedByLinux("in");

    for (String source : List.of("in", "text", "attribute", "bsd")) {
      importFrom(source, source, ImportOptions.DEFAULT);

      assertThat(grantedIn(served(source))).as("%s, seed %d", source, seed).isEqualTo(expected);
      assertThat(importFrom(source, source, ImportOptions.DEFAULT).unchanged())
          .isEqualTo(FILES + 1);
    }
    assertThat(problems).isEmpty();
  }

  @Test
  void defaultListGoesToNewFilesAndNotToThoseThatLackedIt() throws IOException {
    sh(
        "chmod 755 .; mkdir in; touch in/old; chmod 640 in/old; setfacl -dm u:12:rw,g:22:r,g::r,o::- in; tar --acls -cf a -C in .; touch in/new; chown 11:21 in/new");
    importFrom("a", "in", ImportOptions.DEFAULT);

    AttributeUpdate asOpen =
        new AttributeUpdate(0666, 11, 21, null, null, null, null, null, 022, null);
    storage.data().create(Caller.ROOT, served("in"), Name.of("new"), NewFile.REGULAR, asOpen);

    assertThat(grantedIn(served("in")))
        .isEqualTo(grantedByLinux("in"))
        .contains("[12, 29] w new")
        .doesNotContain("[12, 29] r old");
  }

  @Test
  void nameHasTheNumberThatTheArchiveGivesItOrElseThisMachine() throws IOException {
    sh(
        "touch f; chmod 600 f; tar --format=pax --owner=ann:4001 -cf a f --pax-option=$'SCHILY.acl.access:=u::rw\\nu:ann:r\\ng::-\\ng:root:r\\nm::r\\no::-'");

    importFrom("a");

    assertThat(requireNonNull(storage.data().attributes(served("f")).acl()).entries())
        .filteredOn(entry -> entry.who().isNamed())
        .map(Ace::id)
        .containsExactly(4001, 0);
  }

  private static String randomList(Random random) {
    return Stream.of("u:", "g:", "o:", "m:", "u:11", "u:12", "u:13", "g:21", "g:22", "g:23")
        .filter(who -> who.endsWith(":") || random.nextBoolean())
        .map(who -> who + ":" + random.nextInt(8))
        .collect(Collectors.joining(","));
  }

  private Set<String> grantedByLinux(String directory) throws IOException {
    var script = new StringBuilder("cd " + directory);
    for (List<Integer> user : USERS) {
      script.append(
          "; setpriv --reuid %d --regid %d --groups %s find . -type f \\( -readable -printf '%4$s r %%f\\n' , -writable -printf '%4$s w %%f\\n' , -executable -printf '%4$s x %%f\\n' \\)"
              .formatted(
                  user.get(0),
                  user.get(1),
                  Joiner.on(',').join(user.subList(1, user.size())),
                  user));
    }
    return new TreeSet<>(sh(script.toString()).lines().toList());
  }

  private Set<String> grantedIn(InodeId directory) {
    Set<String> granted = new TreeSet<>();
    FileSystem fs = storage.data();
    storage.awaitNoTail();
    for (String name :
        Splitter.on(' ')
            .split(
                tables.text(
                    "SELECT string_agg(convert_from(name, 'UTF8'), ' ') FROM entry WHERE directory_id = "
                        + directory.number()))) {
      InodeId file = fs.lookup(Caller.ROOT, directory, Name.of(name)).file().id();
      for (List<Integer> user : USERS) {
        Attributes attributes = fs.attributes(file);
        Acl acl = Objects.requireNonNullElse(attributes.acl(), Acl.ofMode(attributes.mode()));
        int allowed =
            acl.judge(
                    new Caller(user.get(0), user.get(1), user.subList(1, user.size())), attributes)
                .allowed();
        Map.of("r", Rights.READ, "w", Rights.WRITE, "x", Rights.EXECUTE)
            .forEach(
                (letter, right) -> {
                  if ((allowed & right) != 0) {
                    granted.add(user + " " + letter + " " + name);
                  }
                });
      }
    }
    return granted;
  }
}
