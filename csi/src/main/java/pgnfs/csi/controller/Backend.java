package pgnfs.csi.controller;

import com.google.common.util.concurrent.Uninterruptibles;
import io.grpc.Context;
import io.grpc.Status;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.admin.ClaimSnapshots;
import pgnfs.admin.Claims;
import pgnfs.base.UserError;
import pgnfs.csi.rpc.Calls;
import pgnfs.db.Database;
import pgnfs.db.url.DatabaseAddress;

/**
 * The controller's database. It is opened by the first call that can, so the plugin may start
 * before it. Calls take turns here, as the provisioner makes up to 100 at once.
 */
public final class Backend implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Backend.class);
  private static final int SHORT_CALLS = 4;

  /** These can take minutes, so they have turns of their own. */
  private static final int FORKS = 2;

  private static final Duration LOOK_UP_EVERY = Duration.ofSeconds(1);

  private final DatabaseAddress address;
  private final Semaphore shortCalls = new Semaphore(SHORT_CALLS, true);
  private final Semaphore forks = new Semaphore(FORKS, true);

  /** Guarded by this. */
  private @Nullable Database database;

  public Backend(DatabaseAddress address) {
    this.address = address;
  }

  <T> T claims(Function<Claims, T> work) {
    return inTurn(shortCalls, open -> work.apply(new Claims(open, open.clock())));
  }

  Claims.Claim create(Claims.Request request) {
    return inTurn(
        request.source() == null ? shortCalls : forks,
        open -> new Claims(open, open.clock()).create(request));
  }

  <T> T snapshots(Function<ClaimSnapshots, T> work) {
    return inTurn(shortCalls, open -> work.apply(new ClaimSnapshots(open, open.clock())));
  }

  private <T> T inTurn(Semaphore turns, Function<Database, T> work) {
    while (!Uninterruptibles.tryAcquireUninterruptibly(turns, LOOK_UP_EVERY)) {
      if (Context.current().isCancelled()) {
        throw Calls.refusal(Status.CANCELLED, "The caller has given up.");
      }
    }
    try {
      return work.apply(open());
    } finally {
      turns.release();
    }
  }

  private synchronized Database open() {
    if (database == null) {
      try {
        database = Database.open(address, SHORT_CALLS + FORKS);
      } catch (UserError e) {
        // Whatever is wrong, it is not the request.
        String sentence = String.valueOf(e.getMessage());
        LOG.warn(sentence);
        throw Calls.refusal(Status.UNAVAILABLE, sentence);
      }
    }
    return database;
  }

  @Override
  public synchronized void close() {
    if (database != null) {
      database.close();
    }
  }
}
