package pgnfs.access;

import pgnfs.export.Lack;

/** A call that the export rules refuse. It is an everyday answer, so it has no stack trace. */
public final class ExportDenied extends RuntimeException {
  private final Lack lack;

  ExportDenied(Lack lack) {
    super(lack.name(), null, false, false);
    this.lack = lack;
  }

  public Lack lack() {
    return lack;
  }
}
