package pgnfs.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.Map;
import org.apache.commons.compress.archivers.tar.TarUtils;
import org.junit.jupiter.api.Test;
import pgnfs.base.UserError;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Caller;
import pgnfs.fs.Device;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FileType;
import pgnfs.fs.Name;
import pgnfs.fs.NewFile;

/** What cannot be carried over is reported, and the rest is copied. */
class RefusalIT extends TransferFixture {
  @Test
  void membersThatCouldLeaveTheTargetAreLeftOut() throws IOException {
    sh(
        """
        echo 1 >f; ln f g; ln -s ../elsewhere link
        add() { tar -P -rf in.tar "$@"; }
        add f --transform 's,f,../up,'; add f --transform 's,f,/absolute,'; add f --transform 's,f,a/../../b,'
        add link; add f --transform 's,f,link/through,'
        add f g --transform 's,^f$,../outside,R' --transform 's,^f$,../outside,Sh'
        add f --transform 's,f,good,'
        """);
    transfer("inside").importFrom(place("in.tar"), ImportOptions.DEFAULT, this::makeRoom);
    assertThat(problems)
        .hasSize(5)
        .allMatch(line -> line.matches(".*(could leave the target|has too many names)."));
    assertThat(tables.text("SELECT string_agg(path, ' ' ORDER BY path) FROM pgnfs.tree('data')"))
        .isEqualTo("/ /inside /inside/absolute /inside/good /inside/link");
  }

  @Test
  void exportFollowsNoLinkThatIsInTheTarget() throws IOException {
    sh(
        "mkdir -p in/d out outside; echo new | tee in/d/f >in/f; echo kept >outside/f; ln -s ../outside out/d; ln -s ../outside/f out/f");
    importFrom("in");
    exportTo("out");
    assertThat(problems)
        .singleElement()
        .asString()
        .startsWith("./d: left out, since a symbolic link");
    assertThat(sh("cat outside/f out/f")).isEqualTo("kept\nnew\n");
  }

  @Test
  void directoriesAndFilesDoNotReplaceEachOther() throws IOException {
    sh("mkdir -p a/x a/large b/y; echo 1 | tee a/x/kept a/y >b/x; head -c 9M /dev/zero >b/large");
    importFrom("a");
    importFrom("b");
    assertThat(problems).hasSize(3);
    assertThat(served()).containsExactlyInAnyOrder("x", "y", "large");
    problems.clear();
    exportTo("b");
    assertThat(problems).hasSize(3);
    assertThat(sh("ls -A b; cat b/x")).isEqualTo("large\nx\ny\n1\n");
  }

  @Test
  void whatAVolumeCannotHoldIsNamed() throws IOException {
    sh(
        """
        mkdir .snapshots; touch f
        tar --format=pax -cf in.tar .snapshots
        tar --format=pax -rf in.tar f --pax-option='SCHILY.xattr.security.capability:=x,SCHILY.acl.access:=u:no\\040such\\040user:rw-,mtime:=99999999999'
        """);
    Report report = importFrom("in.tar", "/", ImportOptions.DEFAULT);

    assertThat(problems)
        .satisfiesExactly(line -> assertThat(line).contains("POSIX ACL", "no such user"));
    assertThat(report.remarks().orElseThrow())
        .hasLineCount(1)
        .contains("security.capability", "2262");
    assertThat(served()).containsExactly(".snapshots", "f");
    problems.clear();
    assertThat(importFrom("in.tar", "/", USER_XATTRS_ONLY).remarks().orElseThrow())
        .doesNotContain("security");
    assertThat(problems).isEmpty();
  }

  @Test
  void numbersInBase256ThatDoNotFitAreNotCutShort() throws IOException {
    sh("truncate -s 8G f; tar -S --format=gnu -cf in.tar f");
    byte[] sound = Files.readAllBytes(scratch.resolve("in.tar"));

    byte[] device = sound.clone();
    device[156] = '3';
    ByteBuffer.wrap(device).putLong(329, Long.MIN_VALUE | (1L << 32) | 1);
    importWithChecksum(device);
    byte[] negativeSize = sound.clone();
    Arrays.fill(negativeSize, 483, 495, (byte) 0xff);
    importWithChecksum(negativeSize);
    assertThat(problems)
        .satisfiesExactly(
            line -> assertThat(line).contains("devmajor does not fit"),
            line -> assertThat(line).contains("damaged"));

    byte[] hugeSize = sound.clone();
    hugeSize[484] = 1;
    assertThatThrownBy(() -> importWithChecksum(hugeSize)).hasMessageContaining("damaged number");
    assertThat(served()).isEmpty();
  }

  private void importWithChecksum(byte[] archive) throws IOException {
    Arrays.fill(archive, 148, 156, (byte) ' ');
    long sum = TarUtils.computeCheckSum(Arrays.copyOf(archive, TarInput.BLOCK));
    TarUtils.formatCheckSumOctalBytes(sum, archive, 148, 8);
    Files.write(scratch.resolve("in.tar"), archive);
    importFrom("in.tar");
  }

  @Test
  void socketFitsADirectoryButNoTar() throws IOException {
    FileSystem fs = storage.data();
    fs.create(
        Caller.ROOT,
        fs.root(),
        Name.of("socket"),
        new NewFile.Plain(FileType.SOCKET, Device.NONE),
        AttributeUpdate.NONE);
    exportTo("out.tar");
    assertThat(problems).containsExactly("./socket: left out, since tar cannot hold a socket.");
    exportTo("out");
    sh("test -S out/socket; tar -tf out.tar");
  }

  @Test
  void damagedFileIsReportedAndTheOthersAreSaved() throws IOException {
    sh("mkdir in; echo bad >in/a; echo fine >in/b");
    importFrom("in");
    String flip =
        "UPDATE blob SET checksum = set_byte(checksum, 0, 255 - get_byte(checksum, 0)) WHERE length = 4";
    tables.run(flip);
    exportTo("out");
    exportTo("out.tar");
    tables.run(flip);
    assertThat(problems).hasSize(2).allMatch(line -> line.matches("\\./a: .*damaged.*"));
    assertThat(sh("ls -A out; tar -xOf out.tar ./b")).isEqualTo("b\nfine\n");
  }

  @Test
  void compressedFileWithAWrongChecksumStoresNothing() throws IOException {
    sh(
        """
        head -c 9M /dev/zero >large; cp large last; tar -czf crc large last
        printf XXXX | dd of=crc bs=1 seek=$(($(stat -c %s crc) - 8)) conv=notrunc status=none
        """);
    assertThatThrownBy(() -> importFrom("crc")).hasMessageContaining("CRC");
    assertThat(served()).isEmpty();
  }

  @Test
  void inputThatIsNoWholeArchiveEndsTheImport() throws IOException {
    sh(
        """
        : >empty; seq 1000 >text; seq 2 >b; tar -cf in.tar b text; gzip <in.tar >crc
        printf X | dd of=in.tar bs=1 seek=1030 conv=notrunc status=none
        printf XXXX | dd of=crc bs=1 seek=$(($(stat -c %s crc) - 8)) conv=notrunc status=none
        """);
    Map.of(
            "empty",
            "not a tar",
            "text",
            "not a tar",
            "missing",
            "no such file",
            "in.tar",
            "damaged header",
            "crc",
            "CRC")
        .forEach(
            (name, why) ->
                assertThatThrownBy(() -> importFrom(name))
                    .isInstanceOf(UserError.class)
                    .hasMessageContaining(why));
    assertThatThrownBy(() -> exportTo("text")).hasMessageContaining("does not end in .tar");
    assertThatThrownBy(() -> exportTo("out", "never")).hasMessageContaining("no snapshot");
    assertThat(scratch.resolve("out")).doesNotExist();
  }
}
