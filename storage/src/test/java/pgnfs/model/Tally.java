package pgnfs.model;

import com.google.common.collect.Multiset;
import com.google.common.collect.TreeMultiset;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import pgnfs.fs.FsError;

/** Counts outcomes, to show that the random steps try what they are meant to. */
final class Tally {
  private static final String OK = "OK";
  private static final int MIN_TIMES = 3;
  private static final double MIN_SUCCESS = 0.25;

  /** The start of a step's kind, and the outcomes that steps of that kind must reach. */
  private static final String WANTED =
      """
      attributes: OK STALE
      lookup: OK STALE NOT_DIRECTORY ACCESS_DENIED NOT_FOUND
      parent: OK STALE NOT_DIRECTORY ACCESS_DENIED
      access: OK STALE
      readLink: OK STALE INVALID
      list: OK STALE NOT_DIRECTORY ACCESS_DENIED
      list after nothing: OK
      list after file: OK
      read: OK STALE IS_DIRECTORY INVALID ACCESS_DENIED
      write STABLE: OK STALE IS_DIRECTORY INVALID ACCESS_DENIED FILE_TOO_BIG
      write UNSTABLE: OK STALE IS_DIRECTORY INVALID ACCESS_DENIED FILE_TOO_BIG
      commit: OK STALE IS_DIRECTORY INVALID
      truncate: STALE IS_DIRECTORY INVALID ACCESS_DENIED FILE_TOO_BIG
      truncate down: OK
      truncate up: OK
      setAttributes: OK STALE GUARD_FAILED NOT_PERMITTED ACCESS_DENIED
      create: STALE NOT_DIRECTORY ACCESS_DENIED EXISTS NOT_PERMITTED
      create REGULAR onto nothing: OK
      create REGULAR onto file: OK EXISTS ACCESS_DENIED
      create DIRECTORY: OK
      create SYMLINK: OK INVALID NAME_TOO_LONG
      create FIFO: OK
      create SOCKET: OK
      create BLOCK_DEVICE: OK NOT_PERMITTED
      create CHARACTER_DEVICE: OK NOT_PERMITTED
      create replay onto file: OK EXISTS
      link: OK STALE NOT_DIRECTORY ACCESS_DENIED EXISTS IS_DIRECTORY NOT_FOUND
      remove nothing: STALE NOT_DIRECTORY ACCESS_DENIED NOT_FOUND
      remove file: OK ACCESS_DENIED NOT_PERMITTED NOT_DIRECTORY
      remove directory: OK ACCESS_DENIED NOT_PERMITTED IS_DIRECTORY NOT_EMPTY
      rename: STALE NOT_DIRECTORY ACCESS_DENIED NOT_FOUND NOT_PERMITTED
      rename file within onto nothing: OK
      rename file within onto file: OK
      rename file within onto directory: IS_DIRECTORY
      rename file across onto nothing: OK
      rename file across onto file: OK
      rename file across onto directory: IS_DIRECTORY NOT_EMPTY
      rename directory within onto nothing: OK
      rename directory within onto file: NOT_DIRECTORY
      rename directory within onto directory: OK NOT_EMPTY
      rename directory across onto nothing: OK INVALID ACCESS_DENIED
      rename directory across onto file: NOT_DIRECTORY
      rename directory across onto directory: OK NOT_EMPTY
      usage: OK
      seek DATA: OK STALE IS_DIRECTORY INVALID ACCESS_DENIED
      seek HOLE: OK STALE IS_DIRECTORY INVALID ACCESS_DENIED
      allocate: OK STALE ACCESS_DENIED FILE_TOO_BIG
      deallocate: OK STALE IS_DIRECTORY INVALID ACCESS_DENIED
      copy: STALE IS_DIRECTORY INVALID ACCESS_DENIED FILE_TOO_BIG
      copy stored within: OK INVALID
      copy stored across: OK
      copy buffered within: OK INVALID
      copy buffered across: OK
      xattr: OK STALE ACCESS_DENIED NO_XATTR
      xattrNames: OK STALE ACCESS_DENIED
      setXattr: STALE NOT_PERMITTED ACCESS_DENIED XATTR_TOO_BIG
      setXattr EITHER: OK
      setXattr CREATE: OK EXISTS
      setXattr REPLACE: OK NO_XATTR
      removeXattr: OK ACCESS_DENIED NO_XATTR
      hold: OK STALE
      release: OK STALE
      sql write_file: OK EXISTS NOT_DIRECTORY
      sql append_file: OK NOT_DIRECTORY
      sql make_directory: OK NOT_DIRECTORY
      sql remove: OK NOT_FOUND NOT_EMPTY
      sql rename: OK NOT_FOUND INVALID IS_DIRECTORY NOT_DIRECTORY
      sql write_at: OK NOT_DIRECTORY
      sql write_text: OK
      sql symlink: OK EXISTS
      sql touch: OK
      sql copy: OK INVALID EXISTS
      sql chmod: OK NOT_FOUND
      sql chown: OK
      sql truncate: OK IS_DIRECTORY
      sql set_xattr: OK NOT_PERMITTED
      sql remove_xattr: OK NO_XATTR
      sql create_volume: OK
      transaction committed: OK
      transaction undone: OK
      restore: OK
      restore of a path: OK
      fork of a fork: OK
      diff create: OK
      diff remove: OK
      diff rename: OK
      diff write: OK
      diff attributes: OK
      version deleted: OK
      instant: OK
      maintenance merged: OK
      maintenance expired: OK
      maintenance freed: OK
      """;

  private final Map<String, Multiset<String>> outcomesByKind = new TreeMap<>();

  synchronized void count(String kind, Object result) {
    outcomesByKind
        .computeIfAbsent(kind, key -> TreeMultiset.create())
        .add(result instanceof FsError error ? error.name() : OK);
  }

  /** Returns what was reached too seldom. */
  synchronized Set<String> gaps() {
    var gaps = new TreeSet<String>();
    for (String line : WANTED.lines().toList()) {
      String[] parts = line.split(": ");
      for (String outcome : parts[1].split(" ")) {
        if (outcomes(parts[0]).count(outcome) < MIN_TIMES) {
          gaps.add(parts[0] + " seldom gives " + outcome + ": " + outcomes(parts[0]));
        }
      }
      String call = parts[0].split(" ")[0];
      if (outcomes(call).count(OK) < MIN_SUCCESS * outcomes(call).size()) {
        gaps.add(call + " seldom succeeds: " + outcomes(call));
      }
    }
    return gaps;
  }

  private Multiset<String> outcomes(String kindStart) {
    Multiset<String> sum = TreeMultiset.create();
    outcomesByKind.forEach(
        (kind, outcomes) -> {
          if ((kind + " ").startsWith(kindStart + " ")) {
            sum.addAll(outcomes);
          }
        });
    return sum;
  }
}
