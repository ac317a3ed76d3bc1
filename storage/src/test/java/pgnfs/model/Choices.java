package pgnfs.model;

import pgnfs.fs.InodeId;
import pgnfs.fs.Name;

/** Values that the API leaves to storage. The model adopts each once, and then holds it fixed. */
interface Choices {
  /** Returns the id of the file that the present step creates. */
  InodeId newId();

  long cookie(InodeId directory, Name name);
}
