package pgnfs.admin;

import java.util.List;
import pgnfs.db.Sql;

/** The active process's end of {@link Inquiries}. */
public record Inbox(Sql.Runner connection, String server) {
  /** A question that this process is to answer. */
  public record Inquiry(long id, String question) {}

  /** Returns the new questions. Each is returned once, and to one process. */
  public List<Inquiry> take() {
    return connection.run(
        sql ->
            sql.list(
                """
                UPDATE inquiry SET is_taken = true
                 WHERE server = ? AND NOT is_taken AND asked > now() - make_interval(secs => ?)
                RETURNING id, question""",
                row -> new Inquiry(row.getLong(1), row.getString(2)),
                server,
                Inquiries.VALIDITY.toSeconds()));
  }

  public void answer(long id, String answer) {
    connection.run(sql -> sql.execute("UPDATE inquiry SET answer = ? WHERE id = ?", answer, id));
  }
}
