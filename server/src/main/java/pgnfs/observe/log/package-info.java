/**
 * How text reaches logs and terminals: its format, its escaping and its rate. Uses Logback, and
 * nothing else of pgnfs.
 */
@NullMarked
package pgnfs.observe.log;

import org.jspecify.annotations.NullMarked;
