/** Makes TLS engines from PEM files. Uses pem and watch. Knows nothing of sockets or RPC. */
@NullMarked
package pgnfs.tls;

import org.jspecify.annotations.NullMarked;
