package pgnfs.border;

import java.util.List;
import pgnfs.export.Exports;

/**
 * What the rules give the guest's address. The home address may always write to both volumes, so
 * only the address tells a refusal from a success.
 */
enum Rights {
  WRITER("/data BOTH(rw) \n /other BOTH(rw)"),
  READER("/data HOME(rw) GUEST(ro) \n /other BOTH(rw)"),
  /** It has rules for two directories of /data. */
  CONFINED(
      "/data HOME(rw) \n /data/way/inside GUEST(rw) \n /data/way/beside GUEST(ro) \n /other BOTH(rw)"),

  /** The server knows it, but for another volume only. */
  OUTSIDER("/data HOME(rw) \n /other BOTH(rw)"),
  STRANGER("/data HOME(rw) \n /other HOME(rw)");

  private final String rules;

  Rights(String rules) {
    this.rules = rules;
  }

  /** Root is not squashed, so that no file's mode can stand in for a rule that was skipped. */
  Exports exports() {
    String text =
        rules
            .replace("BOTH", "127.0.0.0/30")
            .replace("HOME", Site.HOME.getHostAddress())
            .replace("GUEST", Site.GUEST.getHostAddress())
            .replace(")", ",no_root_squash)");
    return Exports.parse(List.of(new Exports.Source("the test", text)));
  }
}
