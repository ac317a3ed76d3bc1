/**
 * Measures calls, and publishes a process's meters to Prometheus and JMX. Of the protocols it knows
 * only the names of operations and statuses. No label holds anything that a client chose.
 */
@NullMarked
package pgnfs.observe.metrics;

import org.jspecify.annotations.NullMarked;
