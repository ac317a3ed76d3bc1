package pgnfs.engine;

import static com.google.common.base.Verify.verify;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import pgnfs.bench.micro.OnDatabase;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.NewFile;
import pgnfs.posix.Creation;
import pgnfs.write.Durability;

/** One durable commit of so many creates in one directory, with no threads to gather. */
public class GroupCommitBenchmark extends OnDatabase {
  @Param({"1", "4", "16", "64", "256"})
  public int creates;

  private FileSystem files;
  private Volume volume;
  private long created;

  @Setup
  public void prepare() throws InterruptedException {
    Opened opened = open(Durability.STRICT, AMPLE);
    files = opened.volume();
    volume =
        ((OwnedVolumes) opened.storage().volumes())
            .all().stream().filter(each -> each.id.equals(files.id())).findFirst().orElseThrow();
  }

  @Benchmark
  public long commit() {
    InodeId root = files.root();
    created =
        volume.writes.change(
            Caller.ROOT,
            draft -> {
              for (int i = 0; i < creates; i++) {
                Creation.create(
                    draft,
                    Caller.ROOT,
                    root,
                    Name.of("file-" + (created + i)),
                    NewFile.REGULAR,
                    AttributeUpdate.NONE);
              }
              return created + creates;
            });
    return created;
  }

  @Override
  protected void check() {
    verify(created > 0 && files.usage().usedFiles() == created + 1, "files are missing");
  }
}
