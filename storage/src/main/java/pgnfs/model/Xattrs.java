package pgnfs.model;

import com.google.common.collect.ImmutableSortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.FileSystem;
import pgnfs.fs.XattrName;

/** All of a file's extended attributes. They are few and small, and so are loaded together. */
public record Xattrs(ImmutableSortedMap<XattrName, Bytes> values) {
  public static final Xattrs NONE = new Xattrs(ImmutableSortedMap.of());

  /** Returns the length of all names and values. */
  public int bytes() {
    return values.entrySet().stream()
        .mapToInt(each -> each.getKey().bytes().length() + each.getValue().length())
        .sum();
  }

  /** Tells whether one file may have all of these. */
  public boolean fit() {
    return values.size() <= FileSystem.MAX_XATTRS
        && bytes() <= FileSystem.MAX_XATTR_TOTAL
        && values.keySet().stream().mapToInt(XattrName::listedBytes).sum()
            <= FileSystem.MAX_XATTR_LIST;
  }

  /** Sets an attribute, or with null removes it. */
  public Xattrs with(XattrName name, @Nullable Bytes value) {
    var next = new TreeMap<>(values);
    next.compute(name, (key, old) -> value);
    return new Xattrs(ImmutableSortedMap.copyOfSorted(next));
  }
}
