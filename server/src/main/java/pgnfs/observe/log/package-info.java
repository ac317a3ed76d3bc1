/**
 * How text reaches logs and terminals: its format, its escaping and its rate. Uses base and
 * Logback.
 */
@NullMarked
package pgnfs.observe.log;

import org.jspecify.annotations.NullMarked;
