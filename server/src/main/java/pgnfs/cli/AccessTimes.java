package pgnfs.cli;

/** What a read does to a file's access time, as a user writes it. */
public enum AccessTimes {
  RELATIVE,
  OFF
}
