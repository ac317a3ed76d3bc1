package pgnfs.cli;

import pgnfs.observe.Json;

/** Prints records as they come, one to a line. */
final class JsonArray {
  private boolean isEmpty = true;

  static void print(Iterable<? extends Record> all) {
    var array = new JsonArray();
    all.forEach(array::add);
    array.end();
  }

  void add(Record element) {
    System.out.print((isEmpty ? "[\n  " : ",\n  ") + Json.write(element));
    isEmpty = false;
  }

  void end() {
    System.out.println(isEmpty ? "[]" : "\n]");
  }
}
