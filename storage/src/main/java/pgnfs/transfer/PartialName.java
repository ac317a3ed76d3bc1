package pgnfs.transfer;

import pgnfs.fs.Name;

/** Names a file while it is being written. A second run finds the same name, and so leaves none. */
final class PartialName {
  private PartialName() {}

  static Name of(Name finalName) {
    return Name.of(".pgnfs-partial-" + finalName.bytes().sha256().slice(0, 12).toHex());
  }
}
