package pgnfs.observe.http;

/** What a route answers. The body is sent as UTF-8. */
public record Response(int status, String contentType, String body) {
  public static Response ok(String contentType, String body) {
    return new Response(200, contentType, body);
  }

  /** One line of plain text. */
  public static Response line(int status, String line) {
    return new Response(status, "text/plain; charset=utf-8", line + "\n");
  }
}
