package pgnfs.fs;

/** What a seek looks for. The end of a file counts as a hole. */
public enum Region {
  DATA,
  HOLE
}
