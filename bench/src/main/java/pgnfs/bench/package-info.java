/** The command that runs experiments. Uses the packages below it, and nothing uses it. */
@NullMarked
package pgnfs.bench;

import org.jspecify.annotations.NullMarked;
