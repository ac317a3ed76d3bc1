package pgnfs.observe;

import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import pgnfs.base.UserError;
import pgnfs.export.ExportsInForce;
import pgnfs.volume.ActiveStorage;

/** The operations of the server's MBean. */
record ServerBean(Identity identity, Lifecycle lifecycle, ExportsInForce exports)
    implements ServerMXBean {
  private static final String NAME = "pgnfs:type=Server";

  void register(MBeanServer beans) {
    try {
      beans.registerMBean(this, new ObjectName(NAME));
    } catch (JMException e) {
      throw new IllegalStateException(NAME + " cannot be registered.", e);
    }
  }

  @Override
  public String getName() {
    return identity.server();
  }

  @Override
  public String getVersion() {
    return identity.version();
  }

  @Override
  public String getState() {
    return lifecycle.state().label();
  }

  @Override
  public String vacuum() {
    ActiveStorage storage = storage();
    try {
      return storage.vacuum();
    } catch (UserError e) {
      throw new IllegalStateException("The vacuum failed: " + e.getMessage());
    }
  }

  @Override
  public void dropCaches() {
    storage().dropCaches();
  }

  @Override
  public String reloadExports() {
    ExportsInForce.Outcome outcome = exports.reload();
    if (!outcome.succeeded()) {
      throw new IllegalStateException(outcome.text());
    }
    return outcome.text();
  }

  private ActiveStorage storage() {
    State state = lifecycle.state();
    return lifecycle
        .serving()
        .filter(serving -> state == State.SERVING)
        .orElseThrow(() -> new IllegalStateException("This process is " + state.words() + "."))
        .storage();
  }
}
