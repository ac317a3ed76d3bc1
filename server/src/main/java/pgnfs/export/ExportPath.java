package pgnfs.export;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import pgnfs.base.Bytes;
import pgnfs.fs.Name;
import pgnfs.fs.VolumeName;

/**
 * What a rule is for, as the first word of its entry says, or where a file is.
 *
 * @param names a volume's, and then those of the directories down from its root
 */
public record ExportPath(List<Name> names) {
  /** Every volume that is mounted by its name. */
  public static final ExportPath EVERY_VOLUME = new ExportPath(List.of());

  /**
   * Every claim, for whoever has its key. No other rule reaches a claim, and no volume has this
   * name.
   */
  public static final ExportPath KEYS = new ExportPath(List.of(Name.of("@keys")));

  public static ExportPath of(VolumeName volume) {
    return new ExportPath(List.of(Name.of(volume.value())));
  }

  public ExportPath resolve(List<Name> below) {
    List<Name> all = new ArrayList<>(names);
    all.addAll(below);
    return new ExportPath(all);
  }

  /** Returns the path of its first so many names. */
  public ExportPath prefix(int count) {
    return new ExportPath(names.subList(0, count));
  }

  public int depth() {
    return names.size();
  }

  /** Tells whether another path is this one, or lies below it. */
  boolean includes(ExportPath other) {
    return names.isEmpty()
        ? !other.equals(KEYS)
        : depth() <= other.depth() && names.equals(other.names.subList(0, depth()));
  }

  /** Returns it as a client mounts it. */
  public Bytes bytes() {
    Bytes slash = Bytes.utf8("/");
    return names.isEmpty()
        ? slash
        : Bytes.concat(names.stream().flatMap(name -> Stream.of(slash, name.bytes())).toList());
  }

  /** Returns it as a rule has it. */
  public String text() {
    return equals(KEYS) ? names.get(0).toString() : bytes().toString();
  }

  /** Names it in a sentence. */
  String describe() {
    if (equals(KEYS)) {
      return "each claim whose key they have";
    }
    return equals(EVERY_VOLUME) ? "every volume" : text();
  }
}
