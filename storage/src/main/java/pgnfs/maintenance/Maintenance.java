package pgnfs.maintenance;

import com.google.common.base.Ticker;
import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.time.InstantSource;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;
import pgnfs.fs.VolumeId;

/**
 * A server's maintenance in the background. VACUUM has a thread of its own, as it may take long.
 */
public final class Maintenance implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Maintenance.class);

  private static final Duration PAUSE = Duration.ofSeconds(1);

  /**
   * The server that maintenance runs in.
   *
   * @param turnover gives a count of the bytes that were written to a volume or deleted from it
   * @param written gives a count of the bytes that were written to all volumes
   */
  public record Host(
      String server,
      InstantSource clock,
      Ticker ticker,
      BooleanSupplier isServing,
      BooleanSupplier isShortOfRoom,
      ToLongFunction<VolumeId> turnover,
      LongSupplier written,
      WriteThrottle throttle,
      Observer observer) {}

  private final Host host;
  private final TableUpkeep upkeep;
  private final Runnable rescue;
  private final CountDownLatch closed = new CountDownLatch(1);

  private Maintenance(
      Database database, MaintenanceSettings settings, Host host, Executor threads) {
    this.host = host;
    upkeep = new TableUpkeep(database);
    var records = new MaintenanceRecords(database);
    var recorder = new TaskRecorder(records, host.clock(), host.observer());
    var pressure = new Pressure(host.ticker(), host.written(), host.isShortOfRoom());
    var vacuum = new Vacuum(upkeep, database.reserve(), recorder, host.isShortOfRoom());
    boolean vacuums = !settings.vacuumInterval().isZero();
    var rescuer = new EmergencyReclaim(database, host, vacuum, recorder);
    boolean rescues = settings.reclaims() && vacuums;
    rescue = rescues ? rescuer : database.reserve()::restoreInPart;
    if (settings.reclaims()) {
      var lockstep = new Lockstep(upkeep, vacuum, recorder);
      var reclaimer =
          new Reclaimer(
              database, recorder, host, pressure, vacuums ? lockstep::freed : bytes -> {});
      threads.execute(() -> repeat(reclaimer::work));
    }
    if (vacuums) {
      var vacuumer =
          new Vacuumer(
              upkeep, vacuum, records, recorder, host, pressure, settings.vacuumInterval());
      threads.execute(
          () ->
              repeat(
                  () -> {
                    if (rescues) {
                      rescuer.runIfFull();
                    }
                    return vacuumer.work();
                  }));
    }
  }

  /** Starts up to two tasks on the executor, which last until this is closed. */
  public static Maintenance start(
      Database database, MaintenanceSettings settings, Host host, Executor threads) {
    return new Maintenance(database, settings, host, threads);
  }

  /** Frees, on the caller's thread, what can be freed within a few seconds. */
  public void makeRoom() {
    rescue.run();
  }

  /** Returns at once. A step that is under way may still end, which is safe in any process. */
  @Override
  public void close() {
    closed.countDown();
    host.throttle().release();
    upkeep.close();
  }

  private void repeat(Supplier<Duration> work) {
    Duration rest = PAUSE;
    while (!Uninterruptibles.awaitUninterruptibly(closed, rest)) {
      rest = PAUSE;
      try {
        if (host.isServing().getAsBoolean()) {
          rest = work.get();
        }
      } catch (DatabaseException e) {
        LOG.debug("Maintenance is put off.", e);
      } catch (RuntimeException e) {
        LOG.error("Maintenance failed, and will go on.", e);
      }
    }
  }
}
