/**
 * What a server is doing, for people and for probes: the status page, and the reports from which
 * {@code pgnfs status} learns the same. Its parts are the log, the metrics, inspection and the HTTP
 * server. Uses rpc and the storage engine, and knows no protocol and no SQL.
 */
@NullMarked
package pgnfs.observe;

import org.jspecify.annotations.NullMarked;
