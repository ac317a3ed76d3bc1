package pgnfs.access;

import pgnfs.export.DenialReason;

/** A call that the export rules refuse. It is an everyday answer, so it has no stack trace. */
public final class ExportDenied extends RuntimeException {
  private final DenialReason denial;

  ExportDenied(DenialReason denial) {
    super(denial.name(), null, false, false);
    this.denial = denial;
  }

  public DenialReason denial() {
    return denial;
  }
}
