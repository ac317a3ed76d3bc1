package pgnfs.handle;

import pgnfs.fs.InodeId;
import pgnfs.fs.VolumeId;

/** What a handle names. */
public record FileHandle(VolumeId volume, InodeId inode) {}
