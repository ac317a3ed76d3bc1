package pgnfs.model;

import java.time.Instant;
import java.util.NavigableMap;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.Attributes;

/**
 * A file's buffered writes. Never changed once built.
 *
 * @param inode the file as clients see it, which is ahead of its stored row in size and times
 * @param stored the stored row that the writes lie over
 * @param chunks the writes by chunk index
 * @param author that of the last write
 */
public record DirtyFile(
    Inode inode, Inode stored, NavigableMap<Long, DirtyChunk> chunks, Author author) {
  /** Each write copies the map, so a file with more dirty chunks than this is flushed. */
  private static final int MAX_CHUNKS = 512;

  /**
   * A flush is one commit, with up to a blob and an extent for each write. This bounds its rows.
   */
  private static final int MAX_WRITES = 16_384;

  /** Returns the bytes that flushing would add to the volume's usage. */
  public static long growthOf(@Nullable DirtyFile file) {
    return file == null ? 0 : file.inode.attributes().used() - file.stored.attributes().used();
  }

  /** Returns the bytes of heap that the writes hold. */
  public long weight() {
    long weight = 0;
    for (DirtyChunk chunk : chunks.values()) {
      weight += chunk.weight();
    }
    return weight;
  }

  /**
   * Lays the writes over the file's present row, which somebody else may have changed. They then
   * come after that change.
   *
   * @return null if the file is gone
   */
  public @Nullable DirtyFile over(@Nullable Inode present, Instant now) {
    if (present == null || !present.attributes().id().equals(inode.attributes().id())) {
      return null;
    }
    Attributes row = present.attributes();
    if (row.change() == stored.attributes().change()) {
      // Maintenance may have laid out the same bytes anew.
      return new DirtyFile(inode.edit().layout(present.layout()).done(), present, chunks, author);
    }
    long end = chunks.lastEntry().getValue().writes().stream().mapToLong(Run::end).max().orElse(0);
    long size = Math.max(row.size(), end);
    // An upper bound, until the writes are flushed.
    long used = row.used() + chunks.values().stream().mapToLong(DirtyChunk::bytes).sum();
    InodeEditor next = present.edit().size(size).used(Math.min(used, size));
    return new DirtyFile(
        next.after(inode.attributes().change()).modified(now).done(), present, chunks, author);
  }

  public boolean isCrowded() {
    int writes = 0;
    for (DirtyChunk chunk : chunks.values()) {
      if (chunk.isCrowded()) {
        return true;
      }
      writes += chunk.writes().size();
    }
    return chunks.size() > MAX_CHUNKS || writes > MAX_WRITES;
  }
}
