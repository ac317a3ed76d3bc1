package pgnfs.model;

import java.util.List;
import pgnfs.fs.Caller;
import pgnfs.fs.Delegator;
import pgnfs.fs.FileSystem;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.RequestId;

/** A file system without the calls that no step of the model test makes. */
interface ModelledCalls extends FileSystem {
  @Override
  default FileSystem forRequest(RequestId request) {
    throw new AssertionError("no step asks this");
  }

  @Override
  default boolean hasAnswered(RequestId request) {
    throw new AssertionError("no step asks this");
  }

  @Override
  default boolean wasRemovedOutside(InodeId file) {
    throw new AssertionError("no step asks this");
  }

  @Override
  default List<List<Name>> locate(InodeId file) {
    throw new AssertionError("no step asks this");
  }

  @Override
  default boolean isReadOnly() {
    return false;
  }

  @Override
  default void closed(Caller caller, InodeId file) {
    throw new AssertionError("no step asks this");
  }

  @Override
  default Delegator delegator() {
    throw new AssertionError("no step asks this");
  }
}
