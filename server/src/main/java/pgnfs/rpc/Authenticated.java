package pgnfs.rpc;

import org.jspecify.annotations.Nullable;
import pgnfs.access.identity.Credential;
import pgnfs.xdr.XdrReader;

/**
 * A call whose credential has been checked.
 *
 * @param arguments freed of any protection
 * @param task what answers it in the RPC layer, or null if its program does
 */
record Authenticated(
    Credential credential, XdrReader arguments, ReplyProtection seal, @Nullable Task task) {}
