package pgnfs.csi.controller;

import static pgnfs.csi.rpc.Calls.require;

import com.google.common.base.Joiner;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import pgnfs.admin.VolumeAdmin.Schedule;
import pgnfs.admin.VolumeChange;
import pgnfs.base.UserError;
import pgnfs.cli.AccessTimes;
import pgnfs.cli.Values;
import pgnfs.model.Compression;
import pgnfs.store.VolumePolicy;
import picocli.CommandLine.TypeConversionException;

/** The parameters of a StorageClass or a VolumeSnapshotClass, and those that the sidecars add. */
final class Parameters {
  private static final String ADDED = "csi.storage.k8s.io/";

  private final Map<String, String> given;

  /** The names that have been asked for, and the values that were given for them, as read. */
  private final List<String> known = new ArrayList<>();

  private final SortedMap<String, Object> values = new TreeMap<>();

  Parameters(Map<String, String> given) {
    this.given = given;
  }

  /** No namespace has a dot in its name, so two claims never have the same label. */
  String claimLabel(String otherwise) {
    String namespace = given.get(ADDED + "pvc/namespace");
    String claim = given.get(ADDED + "pvc/name");
    return namespace == null || claim == null ? otherwise : namespace + "." + claim;
  }

  String snapshotLabel(String otherwise) {
    return given.getOrDefault(ADDED + "volumesnapshot/name", otherwise);
  }

  VolumeChange settings(long maxBytes) {
    return new VolumeChange(
        new VolumePolicy.Change(
            maxBytes,
            read("files", Values::count),
            read("compression", text -> Values.choose(Compression.values(), text)),
            read("dedup", Values::isOn),
            read("historySize", Values::historySize),
            null,
            read(
                "atime", text -> Values.choose(AccessTimes.values(), text) == AccessTimes.RELATIVE),
            read("snapshotDir", Values::snapshotDirectory)),
        read("history", Values::period),
        read("feed", Values::period),
        null);
  }

  @Nullable Schedule schedule() {
    Duration every =
        Objects.requireNonNullElse(read("snapshotEvery", Values::period), Duration.ZERO);
    Duration keep = Objects.requireNonNullElse(read("snapshotKeep", Values::period), Duration.ZERO);
    require(
        every.isZero() == keep.isZero(),
        "The parameters snapshotEvery and snapshotKeep go together.");
    return every.isZero() ? null : new Schedule(every, keep);
  }

  /** Refuses any that has not been asked for, since a mistyped one would silently do nothing. */
  void requireNoOthers() {
    for (String name : given.keySet()) {
      require(
          name.startsWith(ADDED) || known.contains(name),
          "There is no parameter %s%s."
              .formatted(name, known.isEmpty() ? "" : ", only " + String.join(", ", known)));
    }
  }

  /** Returns the same text for parameters that differ only in how their values are spelled. */
  String canonical() {
    return Joiner.on(',').withKeyValueSeparator('=').join(values);
  }

  private <T> @Nullable T read(String name, Function<String, T> parser) {
    known.add(name);
    String text = given.get(name);
    if (text == null) {
      return null;
    }
    try {
      T value = parser.apply(text);
      values.put(name, value);
      return value;
    } catch (TypeConversionException e) {
      throw new UserError("The parameter %s is wrong: %s.".formatted(name, e.getMessage()));
    }
  }
}
