package pgnfs.store;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import pgnfs.base.Bytes;
import pgnfs.fs.InodeId;
import pgnfs.fs.RequestId;
import pgnfs.model.Answer;

/** Converts between a commit's answers and the log's column, which has four numbers for each. */
final class AnswerColumn {
  static final int BYTES = 4 * Long.BYTES;

  private AnswerColumn() {}

  static Bytes write(List<Answer> answers) {
    ByteBuffer column = ByteBuffer.allocate(answers.size() * BYTES);
    for (Answer answer : answers) {
      column.putLong(answer.request().high()).putLong(answer.request().low());
      column.putLong(answer.file().number()).putLong(answer.file().generation());
    }
    return Bytes.wrap(column.array());
  }

  static List<Answer> read(byte[] bytes) {
    List<Answer> answers = new ArrayList<>();
    for (ByteBuffer column = ByteBuffer.wrap(bytes); column.hasRemaining(); ) {
      var request = new RequestId(column.getLong(), column.getLong());
      answers.add(new Answer(request, new InodeId(column.getLong(), column.getLong())));
    }
    return answers;
  }
}
