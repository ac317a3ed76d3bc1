package pgnfs.transfer;

import java.io.IOException;
import pgnfs.base.Bytes;
import pgnfs.model.Chunk;

/** The data of a regular file. What no region covers is a hole. */
interface Contents {
  Contents NONE =
      new Contents() {
        @Override
        public void regions(RegionVisitor visitor) {}

        @Override
        public void read(PieceVisitor visitor) {}
      };

  /** Is shown the ranges that hold data, in order. They may touch. */
  interface RegionVisitor {
    void visit(long start, long end) throws IOException;
  }

  /** Is shown the data in order, in pieces that cross no multiple of a chunk's size. */
  interface PieceVisitor {
    void visit(long start, Bytes data) throws IOException;
  }

  /** Fetches the next piece. */
  interface Reader {
    Bytes read(long start, int length) throws IOException;
  }

  void regions(RegionVisitor visitor) throws IOException;

  /** May be called only once. */
  void read(PieceVisitor visitor) throws IOException;

  /** Reads the regions piece by piece. */
  default void readRegions(Reader reader, PieceVisitor visitor) throws IOException {
    regions(
        (start, end) -> {
          for (long at = start; at < end; ) {
            int length = (int) Math.min(end - at, Chunk.SIZE - at % Chunk.SIZE);
            visitor.visit(at, reader.read(at, length));
            at += length;
          }
        });
  }
}
