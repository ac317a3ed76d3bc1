package pgnfs.model;

import pgnfs.fs.InodeId;
import pgnfs.fs.RequestId;

/**
 * Says that a request has been carried out, and so must not be again.
 *
 * @param file the one that it made, or else a directory that it changed
 */
public record Answer(RequestId request, InodeId file) {}
