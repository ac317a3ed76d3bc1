/**
 * NFSv4's clients, sessions, opens, locks and delegations. Uses fs, access, state, rpc and xdr. It
 * decodes no operation, and calls a file system only about delegations.
 *
 * <p>One monitor, that of {@code Clients}, guards all state but a session's slots and back channel.
 * Nothing waits while it is held. The order of locks is: an owner's turn, a client's record, that
 * monitor, then a session, the lock table or the recorder of delegations.
 */
@NullMarked
package pgnfs.nfs4.state;

import org.jspecify.annotations.NullMarked;
