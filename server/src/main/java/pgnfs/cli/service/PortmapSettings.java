package pgnfs.cli.service;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * How NFSv3 clients and this server find each other's lock managers.
 *
 * @param port where to answer look-ups, if anywhere
 * @param rpcbind the socket of an rpcbind to register with, if any
 * @param clientPort where clients have their portmappers
 */
public record PortmapSettings(@Nullable Integer port, @Nullable Path rpcbind, int clientPort) {}
