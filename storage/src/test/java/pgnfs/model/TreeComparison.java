package pgnfs.model;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Range;
import java.util.List;
import pgnfs.base.Bytes;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FileType;
import pgnfs.fs.InodeId;
import pgnfs.fs.Page;

/** Holds all that a file system shows below a directory to a modelled tree. */
record TreeComparison(FileSystem fs, Tree tree) {
  static void verify(FileSystem fs, InodeId top, Tree tree) {
    new TreeComparison(fs, tree).verify(fs.attributes(top), tree.get(tree.root()));
  }

  private void verify(Attributes file, Node node) {
    assertThat(file)
        .usingRecursiveComparison()
        .ignoringFields("id", "change")
        .isEqualTo(tree.stat(node));
    assertThat(file.id().number()).isEqualTo(node.id.number());
    assertThat(fs.xattrNames(Caller.ROOT, file.id()))
        .containsExactlyElementsOf(node.xattrs.keySet());
    node.xattrs.forEach(
        (key, value) -> assertThat(fs.xattr(Caller.ROOT, file.id(), key)).isEqualTo(value));
    for (Range<Long> range : node.contents.ranges()) {
      Bytes found =
          fs.read(Caller.ROOT, file.id(), range.lowerEndpoint(), Contents.length(range)).bytes();
      assertThat(found.crc32c())
          .as("%s of %s", range, file)
          .isEqualTo(node.contents.read(range.lowerEndpoint(), Contents.length(range)).crc32c());
    }
    if (node.type == FileType.SYMLINK) {
      assertThat(fs.readLink(file.id())).isEqualTo(node.target);
    } else if (node.isDirectory()) {
      List<Page.Item> items = Step.fullPage(fs, Caller.ROOT, file.id(), 0, 1000).items();
      assertThat(items.stream().map(Page.Item::name))
          .containsExactlyInAnyOrderElementsOf(node.entries.keySet());
      items.forEach(item -> verify(item.file(), tree.child(node, item.name()).orElseThrow()));
    }
  }
}
