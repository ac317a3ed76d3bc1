package pgnfs.rpc;

import java.net.InetSocketAddress;
import pgnfs.base.Bytes;

/**
 * An open connection that has carried a call, and what it has moved so far.
 *
 * @param program the last that it called
 * @param machine what the client calls itself; empty if it has not said
 * @param lastArrival when its last call came, by the observer's clock
 */
public record Peer(
    InetSocketAddress address,
    RpcProgram program,
    Bytes machine,
    long calls,
    long receivedBytes,
    long sentBytes,
    long lastArrival) {}
