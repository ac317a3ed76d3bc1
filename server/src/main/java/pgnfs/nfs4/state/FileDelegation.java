package pgnfs.nfs4.state;

import pgnfs.handle.FileHandle;
import pgnfs.lock.Holder;

/** A delegation that a client holds. */
public record FileDelegation(FileHandle file, Holder holder, boolean isWrite, boolean isRecalled) {}
