package pgnfs.lock;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import com.google.common.primitives.UnsignedLong;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import pgnfs.base.Bytes;

/** What one client has reclaimed. It is stored as the subject and the two ends of each range. */
final class ReclaimSet {
  private final Map<Long, RangeSet<UnsignedLong>> ranges = new HashMap<>();

  static ReclaimSet decode(Bytes stored) {
    var claims = new ReclaimSet();
    ByteBuffer in = stored.asBuffer();
    while (in.hasRemaining()) {
      claims.add(new Claim(in.getLong(), new ByteRange(in.getLong(), in.getLong())));
    }
    return claims;
  }

  Bytes encode() {
    ByteArrayDataOutput out = ByteStreams.newDataOutput();
    ranges.forEach(
        (subject, set) -> {
          for (Range<UnsignedLong> range : set.asRanges()) {
            out.writeLong(subject);
            out.writeLong(range.lowerEndpoint().longValue());
            out.writeLong(range.upperEndpoint().longValue());
          }
        });
    return Bytes.wrap(out.toByteArray());
  }

  void add(Claim claim) {
    ranges.computeIfAbsent(claim.subject(), key -> TreeRangeSet.create()).add(rangeOf(claim));
  }

  /** A part counts too, since the client may have unlocked the rest. */
  boolean covers(Claim claim) {
    RangeSet<UnsignedLong> set = ranges.get(claim.subject());
    return set != null && set.encloses(rangeOf(claim));
  }

  private static Range<UnsignedLong> rangeOf(Claim claim) {
    return Range.closed(
        UnsignedLong.fromLongBits(claim.range().first()),
        UnsignedLong.fromLongBits(claim.range().last()));
  }
}
