/**
 * Makes the pod whose server is active the one endpoint of the Service. Uses the server's HTTP port
 * and Kubernetes's API, and knows nothing of CSI or of the database.
 */
@NullMarked
package pgnfs.csi.endpoint;

import org.jspecify.annotations.NullMarked;
