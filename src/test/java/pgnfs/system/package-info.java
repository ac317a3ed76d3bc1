/**
 * Tests of the built jar from the outside: its command line, its processes and its port. They use
 * pgnfs's own classes only to reach a database.
 */
@NullMarked
package pgnfs.system;

import org.jspecify.annotations.NullMarked;
