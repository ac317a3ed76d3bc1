/**
 * What a server is doing, for people and for probes: the status page, and the reports from which
 * {@code pgnfs status} learns the same. Only reads the service and storage, and knows no SQL.
 */
@NullMarked
package pgnfs.observe;

import org.jspecify.annotations.NullMarked;
