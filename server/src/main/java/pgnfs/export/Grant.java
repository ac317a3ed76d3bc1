package pgnfs.export;

import pgnfs.fs.Caller;

/** What the export rules make of one call: who it acts as, and whether it may change anything. */
public record Grant(Caller caller, boolean readOnly) {}
