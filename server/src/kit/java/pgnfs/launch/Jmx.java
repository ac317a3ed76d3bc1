package pgnfs.launch;

import com.sun.tools.attach.AttachNotSupportedException;
import com.sun.tools.attach.VirtualMachine;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.PlatformManagedObject;
import javax.management.JMException;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** A connection by RMI to another process's MBeans, made as jconsole makes it. */
public final class Jmx implements AutoCloseable {
  private final JMXConnector connector;
  private final MBeanServerConnection beans;

  @SuppressWarnings("BanJNDI") // The address is that of our own child, which gave it.
  public Jmx(Child process) throws IOException {
    VirtualMachine machine;
    try {
      machine = VirtualMachine.attach(String.valueOf(process.pid()));
    } catch (AttachNotSupportedException e) {
      throw new IOException("The process cannot be managed.", e);
    }
    try {
      connector =
          JMXConnectorFactory.connect(new JMXServiceURL(machine.startLocalManagementAgent()));
    } finally {
      machine.detach();
    }
    beans = connector.getMBeanServerConnection();
  }

  /** Reads an attribute of a meter that is named as in {@code cache.used,cache=data}. */
  public double meter(String keys, String attribute) throws Exception {
    return (Double) beans.getAttribute(new ObjectName("pgnfs:meter=" + keys), attribute);
  }

  public Object invoke(String bean, String operation) throws IOException {
    try {
      return beans.invoke(new ObjectName(bean), operation, null, null);
    } catch (JMException e) {
      throw new IOException("The process did not perform " + operation + ".", e);
    }
  }

  /** Returns one of the beans that every JVM has. */
  public <T extends PlatformManagedObject> T platformBean(Class<T> type) throws IOException {
    return ManagementFactory.getPlatformMXBean(beans, type);
  }

  @Override
  public void close() throws IOException {
    connector.close();
  }
}
