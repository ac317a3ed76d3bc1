package pgnfs.model;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import java.util.List;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FsError;
import pgnfs.fs.Hold;
import pgnfs.fs.InodeId;
import pgnfs.testing.Eventually;

/** Makes the steps that hold files and let them go, and keeps each side's holds in between. */
final class HoldSteps {
  private final Tree tree;
  private final ListMultimap<InodeId, Hold> onModel = ArrayListMultimap.create();
  private final ListMultimap<InodeId, Hold> onStorage = ArrayListMultimap.create();

  HoldSteps(Tree tree) {
    this.tree = tree;
  }

  Step hold(Dice dice) {
    InodeId file = dice.regular();
    return Step.of("hold", fs -> holdsOn(fs).put(file, fs.hold(file)), file);
  }

  /** Lets go of one hold, and answers with what has become of the file. */
  Step release(Dice dice) {
    InodeId file = dice.file(node -> node.holds > 0);
    int kept = Math.max(0, onModel.get(file).size() - 1);
    boolean deletes = kept == 0 && tree.find(file).filter(tree::isNameless).isPresent();
    return Step.of(
        "release",
        fs -> {
          List<Hold> holds = holdsOn(fs).get(file);
          if (holds.size() > kept) { // A step that would have blocked is run again.
            holds.remove(kept).close();
          }
          if (deletes) {
            Eventually.await(
                "the orphan is deleted", () -> Step.attributes(file).runOn(fs) == FsError.STALE);
          }
          return fs.attributes(file);
        },
        file);
  }

  void releaseAll() {
    for (ListMultimap<InodeId, Hold> side : List.of(onModel, onStorage)) {
      side.values().forEach(Hold::close);
      side.clear();
    }
  }

  /** Takes the holds again that a restart has ended. */
  void renewOn(FileSystem storage) {
    onStorage.clear();
    onModel.keys().stream()
        .filter(file -> tree.find(file).isPresent())
        .forEach(file -> onStorage.put(file, storage.hold(file)));
  }

  private ListMultimap<InodeId, Hold> holdsOn(FileSystem side) {
    return side instanceof Model ? onModel : onStorage;
  }
}
