package pgnfs.transfer;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import pgnfs.base.Daemons;

/** What a decompressing program makes of a stream. It ends only once that program has succeeded. */
final class Filtered extends FilterInputStream {
  private final String program;
  private final Process process;

  private Filtered(String program, Process process) {
    super(process.getInputStream());
    this.program = program;
    this.process = process;
  }

  static Filtered through(String program, InputStream source) throws IOException {
    Process process;
    try {
      process =
          new ProcessBuilder(program, "-dc").redirectError(ProcessBuilder.Redirect.INHERIT).start();
    } catch (IOException e) {
      throw new IOException("it needs the program " + program + ", which is not installed", e);
    }
    Daemons.named(program).newThread(() -> feed(source, process)).start();
    return new Filtered(program, process);
  }

  private static void feed(InputStream source, Process process) {
    try (OutputStream out = process.getOutputStream()) {
      source.transferTo(out);
    } catch (IOException e) {
      process.destroy(); // Its reader then fails.
    }
  }

  @Override
  public int read(byte[] into, int offset, int length) throws IOException {
    int count = in.read(into, offset, length);
    if (count < 0 && process.onExit().join().exitValue() != 0) {
      throw new IOException(program + " could not unpack it");
    }
    return count;
  }

  @Override
  public void close() {
    process.destroy();
  }
}
