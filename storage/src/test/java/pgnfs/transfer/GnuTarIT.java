package pgnfs.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import pgnfs.base.UserError;

/** GNU tar judges: the same archive gives the same tree, and fails or not alike. */
class GnuTarIT extends TransferFixture {
  /** A name, and a script that makes the archive "a" from the tree "in". */
  private static final String CASES =
      """
      absolute   tar -P -cf a --transform 's,^\\.,/abs,S' -C in .
      climbing   tar -P -cf a -C in . --transform 's,^\\./top,../top,'
      linkclimb  tar -P -cf a -C in . --transform 's,^\\./,x/../,RS'
      through    tar -cf a -C in .; tar -rf a -C in top --transform 's,top,down/new,'
      outward    tar -cf a -C in .; tar -rf a -C in top --transform 's,top,d/up/new,'
      overlink   tar -cf a -C in .; tar -rf a -C in d --transform 's,^d,down,S'
      overfile   tar -cf a -C in .; tar -rf a -C in d --transform 's,^d,top,S'
      overempty  tar -cf a -C in .; tar -rf a -C in top --transform 's,top,empty,'
      overfull   tar -cf a -C in .; tar -rf a -C in top --transform 's,top,d,'
      noend      tar -b1 -cf - -C in . | head -c -1024 >a
      halfend    tar -b1 -cf - -C in . | head -c -512 >a
      cut        tar -cf a -C in top; truncate -s 600 a
      trailer    tar -cf a -C in .; seq 5000 >>a
      unknown    tar -cf a -C in top; poke 156 Z
      device     tar -cf a -C in top; poke 329 junk
      oldgo      tar -cf a -C in top; poke 345 $(printf 'path/%.0s' {1..20})
      sized      tar -cf a -C in down top; poke 124 00000000005
      timetail   tar --format=pax -cf a -C in top --pax-option=mtime:=12345678; sed -i s/=12345678/=1234xxxx/ a
      zeropath   tar --format=pax -cf a -C in top --pax-option=path:=aXXb; sed -i 's/aXXb/a\\x00Xb/' a
      twoheaders tar --format=pax -cf a -C in top --pax-option=path:=lost; truncate -s 1024 a; tar --format=pax -c -C in top >>a
      v7         tar --format=v7 -cf a -C in .
      label      tar -V label -g list -cf a -C in .
      foreign    tar --format=pax -cf a -C in . --pax-option=SCHILY.xattr.com.apple.provenance:=x,SCHILY.fflags:=uchg
      padded     tar -czf a -C in .; head -c 3000 /dev/zero >>a
      garbage    tar -czf a -C in .; seq 9 >>a
      twice      tar -cf b -C in .; head -c 700 b | bzip2 >a; tail -c +701 b | bzip2 >>a
      lzma       tar --lzma -cf a -C in .
      lzip       tar --lzip -cf a -C in .
      bsdtar     bsdtar -czf - -C in . >a
      """;

  /** Overwrites bytes of the first header, and mends its checksum. */
  private static final String POKE =
      """
      put() { printf "$2" | dd of=a bs=1 seek=$1 conv=notrunc status=none; }
      poke() { put $1 $2; put 148 '        '; put 148 "$(head -c 512 a | od -An -v -tu1 -w1 | awk '{ s += $1 } END { printf "%06o", s }')\\0"; }
      """;

  @Test
  void oddArchivesGiveWhatGnuTarGives() throws IOException {
    requireProgram("/usr/bin/bsdtar");
    requireProgram("/usr/bin/lzip");
    sh(
        "mkdir -p in/d in/empty; cd in; seq 300 >top; echo f >d/f; ln d/f d/g; ln -s d down; ln -s .. d/up");
    for (String line : CASES.lines().toList()) {
      String name = line.substring(0, line.indexOf(' '));
      String verdict =
          sh(
              POKE
                  + "rm -f a; "
                  + line.substring(name.length())
                  + "; mkdir %1$s; tar -xpf a -C %1$s &>/dev/null && echo ok || true"
                      .formatted(name));
      problems.clear();

      Throwable failure = catchThrowable(() -> importFrom("a", name, ImportOptions.DEFAULT));

      assertThat(failure == null && problems.isEmpty())
          .as("%s: %s %s", name, failure, problems)
          .isEqualTo(verdict.endsWith("ok\n"));
      if (failure == null) {
        transfer(name).exportTo(place(name + ".out"), null, true);
        // Directories that an archive does not list, or goes back to, have the time of their
        // making.
        sh("find %1$s %1$s.out -type d -exec touch -d 2020-01-01 {} +".formatted(name));
        assertThat(describe(name + ".out")).as(name).containsExactlyElementsOf(describe(name));
      } else {
        assertThat(failure).isInstanceOf(UserError.class);
      }
    }
  }

  @Test
  void linkThatWasInTheVolumeIsNotFollowed() throws IOException {
    sh("mkdir -p in/d; ln -s d in/down; touch f; tar -cf a f --transform s,f,down/f,");
    importFrom("in");

    importFrom("a");

    assertThat(problems).singleElement().asString().contains("symbolic link");
  }
}
