package pgnfs.observe.metrics;

import com.google.common.base.CaseFormat;
import io.micrometer.core.instrument.Measurement;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;
import javax.management.Attribute;
import javax.management.AttributeList;
import javax.management.AttributeNotFoundException;
import javax.management.DynamicMBean;
import javax.management.JMException;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanInfo;
import javax.management.MBeanServer;
import javax.management.MalformedObjectNameException;
import javax.management.ObjectName;
import javax.management.ReflectionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A meter as a read-only MBean, with its labels as keys. Micrometer's JMX registry would record
 * each call a second time, into a reservoir that locks and allocates; this reads the meter when
 * asked.
 */
record MeterBean(Meter meter) implements DynamicMBean {
  private static final Logger LOG = LoggerFactory.getLogger(MeterBean.class);

  static void publishAll(MeterRegistry registry, MBeanServer beans) {
    registry.config().onMeterAdded(meter -> publish(meter, beans));
    registry.config().onMeterRemoved(meter -> withdraw(meter, beans));
  }

  private static void publish(Meter meter, MBeanServer beans) {
    try {
      beans.registerMBean(new MeterBean(meter), nameOf(meter.getId()));
    } catch (JMException e) {
      LOG.warn("The meter {} is missing from JMX.", meter.getId(), e);
    }
  }

  private static void withdraw(Meter meter, MBeanServer beans) {
    try {
      beans.unregisterMBean(nameOf(meter.getId()));
    } catch (JMException e) {
      LOG.debug("The meter {} was not in JMX.", meter.getId(), e);
    }
  }

  @Override
  public Object getAttribute(String name) throws AttributeNotFoundException {
    Double value = read().get(name);
    if (value == null) {
      throw new AttributeNotFoundException(name);
    }
    return value;
  }

  @Override
  public AttributeList getAttributes(String[] names) {
    Map<String, Double> values = read();
    return new AttributeList(
        Stream.of(names)
            .filter(values::containsKey)
            .map(name -> new Attribute(name, values.get(name)))
            .toList());
  }

  @Override
  public void setAttribute(Attribute attribute) throws AttributeNotFoundException {
    throw new AttributeNotFoundException("A meter is read-only.");
  }

  @Override
  public AttributeList setAttributes(AttributeList attributes) {
    return new AttributeList();
  }

  @Override
  public Object invoke(String name, Object[] arguments, String[] types) throws ReflectionException {
    throw new ReflectionException(new NoSuchMethodException(name));
  }

  @Override
  public MBeanInfo getMBeanInfo() {
    MBeanAttributeInfo[] attributes =
        read().keySet().stream()
            .map(name -> new MBeanAttributeInfo(name, "double", name, true, false, false))
            .toArray(MBeanAttributeInfo[]::new);
    String description = meter.getId().getDescription();
    return new MBeanInfo(MeterBean.class.getName(), description, attributes, null, null, null);
  }

  private Map<String, Double> read() {
    Map<String, Double> values = new LinkedHashMap<>();
    meter.measure().forEach(each -> values.put(attributeOf(each), each.getValue()));
    return values;
  }

  private static String attributeOf(Measurement measurement) {
    return CaseFormat.UPPER_UNDERSCORE.to(
        CaseFormat.UPPER_CAMEL, measurement.getStatistic().name());
  }

  private static ObjectName nameOf(Meter.Id id) throws MalformedObjectNameException {
    var name = new StringBuilder("pgnfs:meter=").append(id.getName().replaceFirst("^pgnfs\\.", ""));
    for (Tag tag : id.getTags()) {
      String value = tag.getValue();
      name.append(',').append(tag.getKey()).append('=');
      name.append(value.matches("[\\w. -]+") ? value : ObjectName.quote(value));
    }
    return new ObjectName(name.toString());
  }
}
