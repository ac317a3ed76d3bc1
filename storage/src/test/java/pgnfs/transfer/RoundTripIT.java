package pgnfs.transfer;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import pgnfs.fs.InodeId;
import pgnfs.fs.Stability;
import pgnfs.testing.AsRoot;

/** What goes into a volume comes out the same. */
class RoundTripIT extends TransferFixture {
  private static final String EVERY_KIND =
      """
      mkdir in && cd in
      mkdir -p empty read-only sticky many
      : >nothing; echo text >read-only/file; echo x >setuid
      head -c 9500000 /dev/urandom >large
      truncate -s 1T huge; echo middle | dd of=huge bs=1 seek=500G conv=notrunc status=none
      for at in 3 70001 2097150; do echo data | dd of=holes bs=1 seek=$at conv=notrunc status=none; done
      ln -s nowhere//../x/ dangling; ln -s /no/such/file absolute; mkfifo fifo
      ln large sticky/large-too; ln read-only/file again; ln -P dangling dangling-too
      echo a >$'caf\\xc3\\xa9'; echo b >$'caf\\xe9'; echo c >$'new\\nline \\\\x41'; ln -s $'\\xff' $'\\xfe'
      long=$(printf '\\xe9%.0s' {1..255}); mkdir $long; echo d >$long/$long; ln -s $long/$long far
      ln $long/$long zlink
      touch many/{1..600}
      setfattr -n user.binary -v 0x00ff0a80 large; setfattr -n $'user.a=b%\\xff' nothing
      setfattr -n user.top -v 1 .; setfattr -n user.directory -v 2 empty
      if [ $UID = 0 ]; then
        mknod null c 1 3; mknod disk b 259 70000
        chown -h 4294967294:3000000 setuid dangling; chown 33:33 empty
      fi
      chmod 6755 setuid; chmod 1777 sticky; chmod 2750 empty; chmod 555 read-only
      touch -d '1969-07-20 20:17:40.123456789 UTC' nothing; touch -h -d '2200-01-01 UTC' absolute
      touch -d '2001-02-03 04:05:06.000000007 UTC' many .
      """;

  @Test
  void directoryComesBackEqualAsADirectoryAndThroughGnuTar() throws IOException {
    sh(EVERY_KIND);
    importFrom("in");
    exportTo("out");
    exportTo("out.tar");
    sh("mkdir untarred; tar --xattrs -xpf out.tar -C untarred");
    assertThat(problems).isEmpty();
    for (String copy : List.of("out", "untarred")) {
      assertSameTree(copy, "in");
      assertThat(sh("dd status=none bs=1 skip=500G count=6 if=" + copy + "/huge"))
          .isEqualTo("middle");
      assertThat(
              Long.parseLong(
                  sh("du -kc %s/{huge,holes} | tail -1 | cut -f1".formatted(copy)).strip()))
          .isLessThan(64);
    }
    exportTo("out");
    sh("touch -r in out"); // The second export found it in use.
    assertSameTree("out", "in");
  }

  @Test
  void accessTimesComeBackFromADirectoryAndFromAnArchive() throws IOException {
    sh(
        """
        mkdir -p in/d; cd in; echo 1 >f; head -c 10M /dev/zero >large; ln -s f link; mkfifo fifo
        touch -ah -d @1000000000.123456789 . *
        """);
    importFrom("in");
    exportTo("out");
    exportTo("out.tar");
    transfer("copy").importFrom(place("out.tar"), ImportOptions.DEFAULT, this::makeRoom);
    transfer("copy").exportTo(place("again"), null, true);
    // Reading a tree moves these, so they are no part of the usual comparison.
    assertThat(sh("stat -c %.9X {out,again}/{.,d,f,large,link,fifo}").lines())
        .hasSize(12)
        .containsOnly("1000000000.123456789");
  }

  @Test
  void targetGetsTheModeOfTheRootOnlyIfItWasEmpty() throws IOException {
    sh("mkdir -m 1777 in; touch in/f; mkdir -m 750 empty home; touch home/.profile");
    importFrom("in");
    exportTo("empty");
    exportTo("home");
    assertThat(sh("stat -c %a empty home; ls home")).isEqualTo("1777\n750\nf\n");
  }

  @Test
  void archivesOfGnuTarAndOurOwnAreReadWhole() throws IOException {
    sh(EVERY_KIND + "tar --xattrs --sparse --format=pax -cf ../in.tar .");
    importFrom("in.tar");
    exportTo("ours.tar.zst");
    transfer("/copy/of/it")
        .importFrom(place("ours.tar.zst"), ImportOptions.DEFAULT, this::makeRoom);
    transfer("copy/of/it").exportTo(place("out"), null, true);
    assertThat(problems).isEmpty();
    assertSameTree("out", "in");
  }

  @Test
  void everyTarFormatKeepsHolesAndLongNames() throws IOException {
    sh(
        """
        mkdir -p in/$(printf 'd%.0s' {1..200}) && cd in && ln -s d* link
        for at in {1..30}; do echo $at | dd of=$(echo d*)/holes bs=64K seek=$at status=none; done
        truncate -s 5M d*/holes; truncate -s 1M all-hole
        find . -exec touch -h -d 2020-01-01 {} +
        tar -S --format=gnu -czf ../gnu .
        tar -S --format=oldgnu --label=label -cf ../oldgnu .
        for v in 0.0 0.1 1.0; do tar -S --format=pax --sparse-version=$v -cf ../$v .; done
        """);
    for (String format : List.of("gnu", "oldgnu", "0.0", "0.1", "1.0")) {
      Transfer transfer = transfer(format);
      transfer.importFrom(place(format), ImportOptions.DEFAULT, this::makeRoom);
      assertThat(transfer.report().bytes()).as(format).isLessThanOrEqualTo(30 * 4096);
      transfer.exportTo(place("out-" + format), null, true);
      assertSameTree("out-" + format, "in");
    }
    assertThat(problems).isEmpty();
  }

  @Test
  void everyTarFormatKeepsNumbersThatAreTooLargeForOctal() throws IOException {
    sh(
        """
        mkdir in && cd in && echo z >later && truncate -s 8G all-hole
        for at in 0 7 8 9 64 65 1000; do echo $at | dd of=disk bs=1G seek=$at status=none; done
        touch -d '1960-01-01 UTC' disk; touch -d '2250-01-01 UTC' all-hole; touch -d 2020-01-01 later .
        if [ $UID = 0 ]; then chown 4294967294:3000000 disk; fi
        for f in gnu oldgnu; do tar -S --format=$f -cf ../$f .; done
        for v in 0.0 0.1 1.0; do tar -S --format=pax --sparse-version=$v -cf ../$v .; done
        """);
    for (String format : List.of("gnu", "oldgnu", "0.0", "0.1", "1.0")) {
      transfer(format).importFrom(place(format), ImportOptions.DEFAULT, this::makeRoom);
      transfer(format).exportTo(place("out-" + format), null, true);
      assertSameTree("out-" + format, "in");
      assertThat(
              sh(
                  "for at in 0 7 8 9 64 65 1000; do dd if=out-%s/disk bs=1 skip=${at}G count=5 status=none; done | tr -d '\\0'"
                      .formatted(format)))
          .isEqualTo("0\n7\n8\n9\n64\n65\n1000\n");
    }
    assertThat(problems).isEmpty();
  }

  @Test
  void compressionIsToldByTheContentsAndNotByTheName() throws IOException {
    sh("mkdir in; seq 9999 >in/BZh91; tar -cf plain -C in BZh91");
    importFrom("plain");
    for (String suffix : List.of("gz", "bz2", "xz", "zst")) {
      exportTo("out.tar." + suffix);
      assertThat(scratch.resolve("out.tar." + suffix).toFile().length()).isLessThan(30_000);
      sh("mv out.tar." + suffix + " unnamed");
      transfer(suffix).importFrom(place("unnamed"), ImportOptions.DEFAULT, this::makeRoom);
      transfer(suffix).exportTo(place(suffix), null, true);
      sh("cmp in/BZh91 " + suffix + "/BZh91");
    }
  }

  @Test
  void pathsLongerThanTheSystemAllowsAreCopied() throws IOException {
    sh(
        "mkdir in; cd in; n=$(printf 'n%.0s' {1..250}); for i in {1..20}; do mkdir $n; cd $n; done; echo deep >file");
    importFrom("in");
    exportTo("out");
    assertThat(sh("find out -name file -execdir cat {} +; rm -r in out")).isEqualTo("deep\n");
  }

  @Test
  void writesThatLieAcrossBlocksKeepTheirPlacesInASparseTar() throws IOException {
    var root = new AsRoot(storage.data());
    InodeId file = root.create("file");
    for (int at : new int[] {700, 1020, 1600, 9000, 1048570}) {
      root.write(file, at, AsRoot.noise(at, 11), Stability.STABLE);
    }
    Files.write(scratch.resolve("expected"), root.readAll(file).toArray());
    exportTo("out.tar");
    sh("tar -xOf out.tar ./file | cmp - expected");
    assertThat(Files.size(scratch.resolve("out.tar"))).isLessThan(10_000);
  }
}
