package pgnfs.system;

import com.sun.tools.attach.VirtualMachine;
import java.io.IOException;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** A connection by RMI to another process's MBeans, made as jconsole makes it. */
final class Jmx implements AutoCloseable {
  private final JMXConnector connector;
  private final MBeanServerConnection beans;

  Jmx(Child process) throws Exception {
    VirtualMachine machine = VirtualMachine.attach(String.valueOf(process.pid()));
    try {
      connector =
          JMXConnectorFactory.connect(new JMXServiceURL(machine.startLocalManagementAgent()));
    } finally {
      machine.detach();
    }
    beans = connector.getMBeanServerConnection();
  }

  /** Reads an attribute of a meter that is named as in {@code cache.used,cache=data}. */
  double meter(String keys, String attribute) throws Exception {
    return (Double) beans.getAttribute(new ObjectName("pgnfs:meter=" + keys), attribute);
  }

  Object invoke(String bean, String operation) throws Exception {
    return beans.invoke(new ObjectName(bean), operation, null, null);
  }

  @Override
  public void close() throws IOException {
    connector.close();
  }
}
