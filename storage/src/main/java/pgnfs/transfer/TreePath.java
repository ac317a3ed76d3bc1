package pgnfs.transfer;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableList;
import java.nio.charset.StandardCharsets;
import java.util.stream.Stream;
import pgnfs.base.Bytes;
import pgnfs.fs.Name;

/** The names that lead from the top of a tree to a file. None is "..", so it cannot leave it. */
public record TreePath(ImmutableList<Name> names) {
  public static final TreePath TOP = new TreePath(ImmutableList.of());

  private static final String PARTIAL = ".pgnfs-partial-";
  private static final Bytes SLASH = Bytes.utf8("/");

  /**
   * Splits at slashes, and skips empty parts and ".".
   *
   * @throws FsException if a part is no {@link Name}
   */
  public static TreePath parse(Bytes path) {
    return new TreePath(
        Splitter.on('/')
            .omitEmptyStrings()
            .splitToStream(new String(path.toArray(), StandardCharsets.ISO_8859_1))
            .filter(part -> !part.equals("."))
            .map(part -> new Name(Bytes.wrap(part.getBytes(StandardCharsets.ISO_8859_1))))
            .collect(ImmutableList.toImmutableList()));
  }

  public int depth() {
    return names.size();
  }

  public boolean isTop() {
    return names.isEmpty();
  }

  public Name name() {
    return names.get(depth() - 1);
  }

  public TreePath parent() {
    return new TreePath(names.subList(0, depth() - 1));
  }

  /** Returns the directories above, the nearest first. */
  Stream<TreePath> ancestors() {
    return Stream.iterate(this, TreePath::parent).skip(1).limit(depth());
  }

  public TreePath child(Name name) {
    return resolve(new TreePath(ImmutableList.of(name)));
  }

  /** Names the file while it is being written. A second run finds it there, and so leaves none. */
  Name partialName() {
    return Name.of(PARTIAL + name().bytes().sha256().slice(0, 12).toHex());
  }

  static boolean isPartial(Name name) {
    return name.toString().startsWith(PARTIAL);
  }

  public TreePath resolve(TreePath below) {
    return new TreePath(ImmutableList.<Name>builder().addAll(names).addAll(below.names).build());
  }

  /** Returns the names with a slash before each, and so nothing for the top. */
  public Bytes bytes() {
    return Bytes.concat(names.stream().flatMap(name -> Stream.of(SLASH, name.bytes())).toList());
  }

  /** Safe to print, whatever the names hold. */
  @Override
  public String toString() {
    return "." + bytes();
  }
}
