package pgnfs.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Page;

/**
 * One call, to be made on both sides.
 *
 * @param kind the call's name, then words for the case that it tries; the tally counts by these
 * @param arguments shown when the sides differ
 */
record Step(String kind, List<Object> arguments, Function<FileSystem, Object> call) {
  static Step of(String kind, Function<FileSystem, Object> call, Object... arguments) {
    return new Step(kind, List.of(arguments), call);
  }

  static Step attributes(InodeId file) {
    return of("attributes", fs -> fs.attributes(file), file);
  }

  static Step readLink(InodeId file) {
    return of("readLink", fs -> fs.readLink(file), file);
  }

  static Step parent(Caller caller, InodeId directory) {
    return of("parent", fs -> fs.parent(caller, directory), caller, directory);
  }

  static Step lookup(Caller caller, InodeId directory, Name name) {
    return of("lookup", fs -> fs.lookup(caller, directory, name), caller, directory, name);
  }

  static Step read(Caller caller, InodeId file, long offset, int length) {
    return of("read", fs -> fs.read(caller, file, offset, length), caller, file, offset, length);
  }

  static Step commit(InodeId file) {
    return of("commit", fs -> fs.commit(file), file);
  }

  static Step usage() {
    return of("usage", FileSystem::usage);
  }

  static Step list(String kind, Caller caller, InodeId directory, long after, int limit) {
    return of(
        kind, fs -> fullPage(fs, caller, directory, after, limit), caller, directory, after, limit);
  }

  /** Joins pages up to the limit, because storage is free to cut one short. */
  static Page fullPage(FileSystem fs, Caller caller, InodeId directory, long after, int limit) {
    Page page = fs.list(caller, directory, after, limit);
    var items = new ArrayList<>(page.items());
    while (!page.last() && items.size() < limit) {
      assertThat(page.items()).as("a page before the end").isNotEmpty();
      page = fs.list(caller, directory, items.get(items.size() - 1).cookie(), limit - items.size());
      items.addAll(page.items());
    }
    return new Page(page.directory(), page.parent(), page.searchable(), items, page.last());
  }

  /** Returns the call's result, or the {@link FsError} that refused it. */
  Object runOn(FileSystem fs) {
    try {
      return call.apply(fs);
    } catch (FsException e) {
      if (e.getCause() != null) {
        throw e; // The model has no such failure, and the cause tells more than a difference.
      }
      return e.error();
    }
  }

  @Override
  public String toString() {
    return kind + " " + arguments;
  }
}
