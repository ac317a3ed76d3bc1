package pgnfs.fs;

/** A volume's space and files, as df(1) shows them. */
public record Usage(long usedBytes, long totalBytes, long usedFiles, long totalFiles) {}
