package pgnfs.csi.controller;

import static io.grpc.Status.Code.ALREADY_EXISTS;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static io.grpc.Status.Code.OUT_OF_RANGE;
import static io.grpc.Status.Code.RESOURCE_EXHAUSTED;
import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.csi.testing.Caller.MIB;
import static pgnfs.csi.testing.Caller.assertRefused;
import static pgnfs.csi.testing.Caller.claim;

import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgnfs.admin.VolumeAdmin.Schedule;
import pgnfs.admin.VolumeSummary;
import pgnfs.base.Bytes;
import pgnfs.csi.v1.ValidateVolumeCapabilitiesRequest;
import pgnfs.csi.v1.Volume;
import pgnfs.fs.FsError;
import pgnfs.fs.VolumeName;
import pgnfs.model.Compression;
import pgnfs.store.VolumePolicy;
import pgnfs.testing.AsRoot;

class VolumesTest extends ControllerFixture {
  @Test
  void claimFillsAndGrowsButNeverShrinks() {
    Volume volume = caller.create(claim(MIB));
    assertThat(volume.getCapacityBytes()).isEqualTo(MIB);
    write(volume, "fits");
    AsRoot.assertRefused(FsError.NO_SPACE, () -> write(volume, "does not"));

    assertThat(caller.expand(volume, 3 * MIB)).isEqualTo(3 * MIB);
    write(volume, "fits now");
    assertThat(caller.expand(volume, 2 * MIB)).isEqualTo(3 * MIB);
    assertThat(summary(volume).policy().maxBytes()).isEqualTo(3 * MIB);
  }

  @Test
  void claimWithNoSizeHasNoQuotaAndGetsNoneByGrowing() {
    Volume volume = caller.create(claim(0));
    assertThat(caller.expand(volume, MIB)).isEqualTo(MIB);
    assertThat(summary(volume).policy().maxBytes()).isZero();
  }

  @Test
  void sqlKnowsAVolumeByItsNamespaceAndClaim() {
    Volume volume = caller.create(named("shop", "uploads"));
    assertThat(summary(volume).claim()).isEqualTo(volume.getVolumeId());
    write(volume, "photo");
    assertThat(tables.number("SELECT length(pgnfs.read_file('shop.uploads', '/photo'))"))
        .isEqualTo(MIB);
  }

  @Test
  void nameThatIsTakenOrTooLongIsMadeToFit() {
    storage.createVolume("blog.data");
    assertThat(nameOf(caller.create(named("blog", "data")))).matches("blog\\.data_[0-9a-f]{8}");
    String longest = "n".repeat(253);
    assertThat(nameOf(caller.create(named("blog", longest)))).hasSize(128).endsWith("nnn");
    assertThat(nameOf(caller.create(named("blog", longest))))
        .hasSize(128)
        .matches(".*n_[0-9a-f]{8}");
    assertThat(nameOf(caller.create(claim(MIB).setName("-l'été /x")))).isEqualTo("l-t-x");
  }

  @Test
  void parametersBecomeSettings() {
    Map<String, String> parameters =
        Map.of(
            "compression",
            "ZSTD",
            "dedup",
            "true",
            "history",
            "24h",
            "historySize",
            "1Gi",
            "feed",
            "7d",
            "files",
            "1,000",
            "atime",
            "off",
            "snapshotDir",
            ".snap",
            "snapshotEvery",
            "1h",
            "snapshotKeep",
            "1d");
    Volume volume = caller.create(claim(MIB).putAllParameters(parameters));

    VolumeSummary made = summary(volume);
    assertThat(made.policy())
        .isEqualTo(
            new VolumePolicy(MIB, 1000, Compression.ZSTD, true, 1 << 30, false, false, ".snap"));
    assertThat(made.history()).hasHours(24);
    assertThat(made.feed()).hasDays(7);
    assertThat(storage.admin(nameOf(volume)).schedules())
        .containsExactly(new Schedule(Duration.ofHours(1), Duration.ofDays(1)));

    VolumeSummary clone = summary(caller.create(from(volume, 2 * MIB)));
    assertThat(clone.policy())
        .isEqualTo(
            new VolumePolicy(
                2 * MIB,
                0,
                Compression.AUTO,
                false,
                VolumePolicy.AS_SIZE,
                false,
                true,
                ".snapshots"));
    assertThat(clone.history()).isZero();
    assertThat(clone.feed()).isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "compresion,    zstd, 'no parameter compresion, only files, compression'",
    "compression,   gzip, 'expected off, auto or zstd'",
    "dedup,         '',   expected on or off",
    "history,       1y,   expected a time",
    "snapshotEvery, 1h,   go together"
  })
  void wrongParameterIsNamedAndMakesNothing(String name, String value, String advice) {
    var request = named("wrong", "claim").putParameters(name, value);
    assertThat(assertRefused(INVALID_ARGUMENT, () -> caller.create(request)))
        .contains(name, advice);
    assertThat(volumesStartingWith("wrong.")).isEmpty();
  }

  @Test
  void scheduleThatCannotBeKeptMakesNothing() {
    var request =
        named("eager", "claim")
            .putParameters("snapshotEvery", "1m")
            .putParameters("snapshotKeep", "30d");
    assertRefused(RESOURCE_EXHAUSTED, () -> caller.create(request));
    assertThat(volumesStartingWith("eager.")).isEmpty();
  }

  @Test
  void malformedRequestsAreRefused() {
    assertRefused(INVALID_ARGUMENT, () -> caller.create(claim(MIB).clearName()));
    assertRefused(INVALID_ARGUMENT, () -> caller.create(claim(MIB).setName("a\0b")));
    assertRefused(INVALID_ARGUMENT, () -> caller.create(claim(MIB).setName("é".repeat(65))));
    assertRefused(INVALID_ARGUMENT, () -> caller.create(claim(MIB).clearVolumeCapabilities()));
    assertRefused(
        INVALID_ARGUMENT, () -> caller.create(claim(MIB).putModifiableParameters("a", "b")));
    assertRefused(INVALID_ARGUMENT, () -> caller.create(claim(-1)));
    assertRefused(OUT_OF_RANGE, () -> caller.create(claim(Long.MAX_VALUE)));
    var inverted = claim(2 * MIB);
    inverted.getCapacityRangeBuilder().setLimitBytes(MIB);
    assertRefused(OUT_OF_RANGE, () -> caller.create(inverted));
  }

  @Test
  void claimIsAFileSystemAndNoBlockDevice() {
    var request = claim(MIB);
    var question =
        ValidateVolumeCapabilitiesRequest.newBuilder()
            .setVolumeId(caller.create(request).getVolumeId());
    question.addAllVolumeCapabilities(request.getVolumeCapabilitiesList());
    assertThat(caller.controller().validateVolumeCapabilities(question.build()).hasConfirmed())
        .isTrue();

    request.getVolumeCapabilitiesBuilder(0).getBlockBuilder();
    question.addAllVolumeCapabilities(request.getVolumeCapabilitiesList());
    assertThat(caller.controller().validateVolumeCapabilities(question.build()).hasConfirmed())
        .isFalse();
    assertThat(assertRefused(INVALID_ARGUMENT, () -> caller.create(request)))
        .contains("volumeMode");
  }

  @Test
  void repeatedCreateFindsItsVolumeUnlessItAsksForAnother() {
    var request = named("again", "claim").putParameters("history", "1d");
    Volume volume = caller.create(request);
    storage.catalog().rename(new VolumeName("again.claim"), new VolumeName("again.renamed"));

    assertThat(caller.create(request.clone().putParameters("history", "24h"))).isEqualTo(volume);
    assertRefused(
        ALREADY_EXISTS, () -> caller.create(request.clone().putParameters("history", "2d")));
    assertRefused(
        ALREADY_EXISTS,
        () ->
            caller.create(request.clone().mergeCapacityRange(claim(11 * MIB).getCapacityRange())));
    assertRefused(
        ALREADY_EXISTS,
        () ->
            caller.create(
                request.clone().setVolumeContentSource(from(volume, 0).getVolumeContentSource())));
    assertThat(volumesStartingWith("again.")).containsExactly("again.renamed");
  }

  @Test
  void deletedClaimIsGoneAndItsSuccessorHasAnotherKey() {
    var request = named("twice", "claim");
    Volume first = caller.create(request);
    write(first, "old");
    caller.delete(first);
    caller.delete(first);
    assertThat(volumesStartingWith("twice.")).isEmpty();
    assertRefused(NOT_FOUND, () -> caller.expand(first, 20 * MIB));
    assertRefused(NOT_FOUND, () -> caller.create(from(first, 20 * MIB)));

    Volume second = caller.create(request);
    assertThat(storage.volumes().find(key(first), null)).isEmpty();
    assertThat(files(second).names()).isEmpty();
  }

  @Test
  void idNeverReachesAVolumeThatIsNoClaim() {
    Volume data = Volume.newBuilder().setVolumeId("data").build();
    assertRefused(NOT_FOUND, () -> caller.create(from(data, MIB)));
    assertRefused(NOT_FOUND, () -> caller.snapshot(data, "of-data"));
    caller.delete(data);
    assertThat(volumesStartingWith("data")).containsExactly("data");
  }

  @Test
  void cloneHasItsSourcesFilesAndOutlivesIt() {
    Volume source = caller.create(claim(10 * MIB));
    Bytes contents = write(source, "file");
    assertRefused(OUT_OF_RANGE, () -> caller.create(from(source, MIB - 1)));
    assertRefused(OUT_OF_RANGE, () -> caller.create(from(source, MIB).putParameters("files", "1")));

    var request = from(source, MIB);
    Volume clone = caller.create(request);
    assertThat(clone.getContentSource()).isEqualTo(request.getVolumeContentSource());
    write(source, "later");
    caller.delete(source);
    storage.cleanup().reclaim();

    assertThat(caller.create(request)).isEqualTo(clone);
    assertThat(files(clone).names()).containsExactly("file");
    assertThat(read(clone, "file")).isEqualTo(contents);
    assertThat(storage.problems(nameOf(clone))).isEmpty();
  }
}
