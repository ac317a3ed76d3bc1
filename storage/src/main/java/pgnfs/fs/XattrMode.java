package pgnfs.fs;

/** Whether setting an extended attribute requires it to be absent or present. */
public enum XattrMode {
  EITHER,
  CREATE,
  REPLACE
}
