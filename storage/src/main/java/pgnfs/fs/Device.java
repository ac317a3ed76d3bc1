package pgnfs.fs;

/** The unsigned numbers of a device file. */
public record Device(int major, int minor) {
  public static final Device NONE = new Device(0, 0);
}
