package pgnfs.nfs4j;

import java.time.Instant;
import java.util.List;
import java.util.function.LongFunction;
import org.dcache.nfs.vfs.Stat;
import org.dcache.nfs.vfs.Stat.StatAttribute;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Attributes;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FileType;
import pgnfs.fs.NewTime;

/** Translates attributes to nfs4j's form and back. Its times are whole milliseconds. */
final class Stats {
  static final int PERMISSION_BITS = 07777;

  /** As in chown(2), this id leaves the owner as it is. */
  private static final int NO_ID = -1;

  private Stats() {}

  static Stat of(FileSystem volume, Attributes file) {
    var stat = new Stat();
    // NFSv3's fsid. nfs4j has only 32 signed bits for it, and ignores it in NFSv4.
    stat.setDev(Long.hashCode(volume.id().value()) & Integer.MAX_VALUE);
    // All volumes share one fsid in NFSv4, and only their roots share a number.
    boolean isRoot = file.id().equals(volume.root());
    stat.setIno(isRoot ? volume.id().value() >>> 1 : file.id().fileId());
    stat.setMode(typeOf(file.type()).toMode() | file.mode());
    stat.setNlink(file.links());
    stat.setUid(file.uid());
    stat.setGid(file.gid());
    stat.setSize(file.size());
    stat.setGeneration(file.change());
    stat.setATime(file.atime().toEpochMilli());
    stat.setMTime(file.mtime().toEpochMilli());
    stat.setCTime(file.ctime().toEpochMilli());
    stat.setBTime(file.birthTime().toEpochMilli());
    return stat;
  }

  /** Describes the directory above the volumes. */
  static Stat ofRoot(List<FileSystem> volumes) {
    var stat = new Stat();
    stat.setDev(0);
    stat.setIno(Long.MAX_VALUE);
    stat.setMode(Stat.S_IFDIR | 0555);
    stat.setNlink(2 + volumes.size());
    stat.setUid(0);
    stat.setGid(0);
    stat.setSize(0);
    stat.setGeneration(volumes.stream().mapToLong(volume -> volume.id().value()).sum());
    stat.setATime(0);
    stat.setMTime(0);
    stat.setCTime(0);
    return stat;
  }

  static AttributeUpdate toUpdate(Stat stat, LongFunction<NewTime> time) {
    AttributeUpdate update =
        new AttributeUpdate(
            stat.isDefined(StatAttribute.MODE) ? stat.getMode() & PERMISSION_BITS : null,
            stat.isDefined(StatAttribute.OWNER) && stat.getUid() != NO_ID ? stat.getUid() : null,
            stat.isDefined(StatAttribute.GROUP) && stat.getGid() != NO_ID ? stat.getGid() : null,
            stat.isDefined(StatAttribute.SIZE) ? stat.getSize() : null,
            stat.isDefined(StatAttribute.ATIME) ? time.apply(stat.getATime()) : null,
            stat.isDefined(StatAttribute.MTIME) ? time.apply(stat.getMTime()) : null,
            null);
    // No client can set a change time, but nfs4j passes time_create in its place.
    return stat.isDefined(StatAttribute.CTIME)
        ? update.withBirthTime(Instant.ofEpochMilli(stat.getCTime()))
        : update;
  }

  private static Stat.Type typeOf(FileType type) {
    return switch (type) {
      case REGULAR -> Stat.Type.REGULAR;
      case DIRECTORY -> Stat.Type.DIRECTORY;
      case SYMLINK -> Stat.Type.SYMLINK;
      case BLOCK_DEVICE -> Stat.Type.BLOCK;
      case CHARACTER_DEVICE -> Stat.Type.CHAR;
      case FIFO -> Stat.Type.FIFO;
      case SOCKET -> Stat.Type.SOCK;
    };
  }
}
