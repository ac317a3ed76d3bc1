package pgnfs.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import pgnfs.base.UserError;
import pgnfs.fs.VolumeName;
import pgnfs.store.SqlFixture;
import pgnfs.store.VolumePolicy;

class VolumeChangeTest extends SqlFixture {
  private static final VolumePolicy.Change QUOTA =
      new VolumePolicy.Change(1000L, null, null, null, null, null, null, null);
  private static final VolumeName NEW = new VolumeName("new");
  private static final NewVolume OPEN = NewVolume.openToAll("default");

  @Test
  void volumeIsCreatedWithAllItsSettingsOrNotAtAll() {
    var settings = new VolumeChange(QUOTA, Duration.ofSeconds(1), Duration.ofSeconds(2), null);
    sql.run("ALTER TABLE pgnfs_store.volume ADD CONSTRAINT fault CHECK (feed IS NULL)");
    assertThatThrownBy(() -> storage.catalog().create(NEW, OPEN, settings))
        .isInstanceOf(UserError.class);
    assertThat(settings()).isEqualTo("data 0");

    sql.run("ALTER TABLE pgnfs_store.volume DROP CONSTRAINT fault");
    storage.catalog().create(NEW, OPEN, settings);
    assertThat(settings()).isEqualTo("data 0, new 1000 1000000000 2000000000");
  }

  @Test
  void settingsAreLeftAsTheyWereIfTheLastOfThemFails() {
    assertThatThrownBy(() -> admin.set(new VolumeChange(QUOTA, Duration.ofDays(1), null, "nobody")))
        .hasMessageContaining("nobody");
    assertThat(settings()).isEqualTo("data 0");
  }

  private String settings() {
    return sql.text(
        "SELECT string_agg(concat_ws(' ', name, max_bytes, history, feed), ', ' ORDER BY name) FROM pgnfs_store.volume");
  }
}
