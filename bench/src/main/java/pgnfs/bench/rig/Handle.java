package pgnfs.bench.rig;

import pgnfs.base.Bytes;

/** A file handle of NFSv3. Any mount of its volume can use it. */
public record Handle(Bytes bytes) {}
