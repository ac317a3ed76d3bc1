package pgnfs.maintenance;

import java.time.Duration;

/**
 * What a server does by itself.
 *
 * @param reclaims whether it frees and merges contents and expires history
 * @param vacuumInterval how often it vacuums all tables. With zero it vacuums none, ever
 */
public record MaintenanceSettings(boolean reclaims, Duration vacuumInterval) {
  public static final MaintenanceSettings DEFAULT =
      new MaintenanceSettings(true, Duration.ofDays(1));
  public static final MaintenanceSettings OFF = new MaintenanceSettings(false, Duration.ZERO);

  boolean vacuums() {
    return !vacuumInterval.isZero();
  }
}
