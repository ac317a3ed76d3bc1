package pgnfs.launch;

import static org.assertj.core.api.Assertions.assertThat;

/** How a program ended, and what it printed. */
public record Outcome(int status, String out, String err) {
  /** Asserts success, and returns the standard output. */
  public String succeeded() {
    assertThat(status).as("%s", this).isZero();
    return out;
  }

  /** Asserts success with nothing on standard error, and returns the standard output. */
  public String succeededQuietly() {
    assertThat(err).isEmpty();
    return succeeded();
  }

  /** Asserts a failure that was told in one line, and returns that line. */
  public String refused() {
    assertThat(status).as("%s", this).isIn(1, 2);
    assertThat(out).isEmpty();
    assertThat(err)
        .hasLineCount(1)
        .startsWith("pgnfs: ")
        .endsWith(".\n")
        .doesNotContain("Exception");
    return err;
  }
}
