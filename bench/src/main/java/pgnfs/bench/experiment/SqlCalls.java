package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import pgnfs.bench.figure.Grid;
import pgnfs.bench.figure.Report;
import pgnfs.bench.rig.Contents;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Mount;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.SqlSession;

/** Writes and reads whole files in SQL, beside a table that has a path and a bytea. */
final class SqlCalls implements Experiment {
  private static final String VOLUME = "calls";
  private static final Duration TURN = Duration.ofSeconds(2);
  private static final int MOST_SESSIONS = 8;
  private static final int SMALL = 4096;
  private static final int LARGE = 1 << 20;

  /** The files of each size that are read, at random. */
  private static final int READ_FILES = 20;

  /** Both statements take the path first. */
  private record Store(String name, String write, String read) {
    @Override
    public String toString() {
      return name;
    }
  }

  private static final Store PGNFS =
      new Store(
          "pgnfs",
          "SELECT pgnfs.write_file('" + VOLUME + "', ?, ?)",
          "SELECT pgnfs.read_file('" + VOLUME + "', ?)");
  private static final Store TABLE =
      new Store(
          "table", "INSERT INTO plain VALUES (?, ?)", "SELECT contents FROM plain WHERE path = ?");

  private record Row(String name, boolean writes, int bytes, int sessions) {}

  private static final List<Row> ROWS =
      List.of(
          new Row("write_file of 4 KiB", true, SMALL, 1),
          new Row("The same, 8 sessions", true, SMALL, MOST_SESSIONS),
          new Row("write_file of 1 MiB", true, LARGE, 1),
          new Row("read_file of 4 KiB", false, SMALL, 1),
          new Row("read_file of 1 MiB", false, LARGE, 1));

  private interface Call {
    void make(SqlSession sql) throws SQLException;
  }

  private final Map<Integer, byte[]> contents =
      Map.of(
          SMALL, Contents.random(SMALL).piece(0).toArray(),
          LARGE, Contents.random(LARGE).piece(0).toArray());
  private final AtomicInteger written = new AtomicInteger();

  @Override
  public String name() {
    return "sql-calls";
  }

  @Override
  public String question() {
    return "What do write_file and read_file cost beside a plain table?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    rig.createVolume(VOLUME);
    List<SqlSession> sessions = new ArrayList<>();
    try (Mount follower = rig.mount(VOLUME)) {
      while (sessions.size() < MOST_SESSIONS) {
        sessions.add(rig.sql());
      }
      SqlSession sql = sessions.get(0);
      sql.run("CREATE TABLE plain (path text PRIMARY KEY, contents bytea NOT NULL)");
      for (Map.Entry<Integer, byte[]> each : contents.entrySet()) {
        for (int i = 0; i < READ_FILES; i++) {
          sql.run(PGNFS.write(), readPath(each.getKey(), i), each.getValue());
          sql.run(TABLE.write(), readPath(each.getKey(), i), each.getValue());
        }
      }
      sql.run("SELECT pgnfs.sync(?)", VOLUME);
      verify(follower.lookup(follower.root(), "read").isPresent(), "the server does not follow");
      Grid grid = new Grid();
      for (Row row : ROWS) {
        List<SqlSession> busy = sessions.subList(0, row.sessions());
        Grid one =
            effort.compare(
                List.of(PGNFS, TABLE),
                store -> Map.of(row.name(), rate(busy, effort.time(TURN), call(row, store))));
        one.columns().forEach(side -> grid.put(row.name(), side, one.get(row.name(), side)));
      }
      verify(
          sql.number("SELECT count(*) FROM pgnfs.list(?, '/written')", VOLUME)
                  + sql.number("SELECT count(*) FROM plain WHERE path LIKE '/written/%'")
              == written.get(),
          "files are missing");
      grid.divide(PGNFS.name(), TABLE.name());
      report.add(grid.table("Calls a second", "Call", null));
    } finally {
      for (SqlSession session : sessions) {
        session.close();
      }
    }
  }

  private Call call(Row row, Store store) {
    byte[] bytes = contents.get(row.bytes());
    if (row.writes()) {
      return sql -> sql.run(store.write(), "/written/" + written.incrementAndGet(), bytes);
    }
    return sql -> {
      String path = readPath(row.bytes(), ThreadLocalRandom.current().nextInt(READ_FILES));
      verify(Arrays.equals(sql.bytes(store.read(), path), bytes), "%s is wrong", path);
    };
  }

  private static String readPath(int bytes, int number) {
    return "/read/" + bytes + "-" + number;
  }

  /** Returns the calls a second of all sessions together. */
  private static double rate(List<SqlSession> sessions, Duration time, Call call) throws Exception {
    long start = System.nanoTime();
    List<Callable<Integer>> loops = new ArrayList<>();
    for (SqlSession sql : sessions) {
      loops.add(
          () -> {
            int calls = 0;
            do {
              call.make(sql);
              calls++;
            } while (System.nanoTime() - start < time.toNanos());
            return calls;
          });
    }
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      int calls = 0;
      for (Future<Integer> loop : threads.invokeAll(loops)) {
        calls += loop.get();
      }
      return calls * 1e9 / (System.nanoTime() - start);
    } finally {
      threads.shutdownNow();
    }
  }
}
