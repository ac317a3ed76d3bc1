package pgnfs.transfer;

import java.io.IOException;

/** One file cannot be copied, though others may. The message says why, to follow its path. */
class Refusal extends IOException {
  Refusal(String reason) {
    super(reason);
  }
}
