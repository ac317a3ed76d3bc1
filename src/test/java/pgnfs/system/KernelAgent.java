package pgnfs.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;

/** A Linux client that opens a file for each request, for tests that make thousands of them. */
final class KernelAgent implements AutoCloseable {
  private static final int PATIENCE_MILLIS = 120_000;
  private static final String PROGRAM =
      """
      cat >/run/agent.py <<'END'
      import os, socket
      link = socket.create_connection((os.environ['SERVER'], %d))
      for line in link.makefile():
          mode, name, *text = line.split()
          with open(name, mode) as file:
              answer = file.read() if mode == 'r' else file.write(text[0])
          link.sendall(f'{answer}\\n'.encode())
      END
      exec python3 /run/agent.py
      """;

  private final Socket link;
  private final BufferedReader answers;

  KernelAgent(Sandbox sandbox, int port, String kernel, String version) throws IOException {
    try (var listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      listener.setSoTimeout(PATIENCE_MILLIS);
      int own = listener.getLocalPort();
      String[] flags = {
        "--kernel=" + kernel, "--vers=" + version, "--forward=" + own, "--timeout=0"
      };
      new KernelClient(sandbox, port, flags).start(PROGRAM.formatted(own));
      link = listener.accept();
    }
    link.setSoTimeout(PATIENCE_MILLIS);
    answers = new BufferedReader(new InputStreamReader(link.getInputStream(), UTF_8));
  }

  String read(String name) throws IOException {
    return ask("r " + name);
  }

  /** Writes a word, with one of Python's modes of opening. */
  void write(String name, String mode, String word) throws IOException {
    ask(mode + " " + name + " " + word);
  }

  @Override
  public void close() throws IOException {
    link.close();
  }

  private String ask(String request) throws IOException {
    link.getOutputStream().write((request + "\n").getBytes(UTF_8));
    return requireNonNull(answers.readLine(), () -> "the client failed at: " + request);
  }
}
