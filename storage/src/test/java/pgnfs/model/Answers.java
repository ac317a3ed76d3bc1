package pgnfs.model;

import java.lang.reflect.RecordComponent;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import pgnfs.fs.Attributes;
import pgnfs.fs.Data;
import pgnfs.fs.InodeId;
import pgnfs.fs.Usage;
import pgnfs.fs.Written;

/** Reduces a result to the part that the API fixes, in a form that can be compared and shown. */
final class Answers {
  private final Set<InodeId> estimated;
  private final Consumer<Attributes> onAttributes;

  /**
   * @param estimated the files whose used bytes need not be exact
   * @param onAttributes gets all attributes that a result holds, as they were
   */
  Answers(Set<InodeId> estimated, Consumer<Attributes> onAttributes) {
    this.estimated = estimated;
    this.onAttributes = onAttributes;
  }

  Object of(Object result) {
    if (result instanceof Attributes file) {
      onAttributes.accept(file);
      Map<String, Object> fields = fields(file);
      fields.remove("change");
      fields.put("mode", Integer.toOctalString(file.mode()));
      if (estimated.contains(file.id())) {
        fields.remove("used");
      }
      return fields;
    } else if (result instanceof Data data) {
      return List.of(of(data.file()), data.length(), data.bytes().crc32c(), data.endOfFile());
    } else if (result instanceof Written written) {
      return List.of(of(written.file()), written.stability());
    } else if (result instanceof Usage usage) {
      return List.of(usage.usedFiles(), estimated.isEmpty() ? usage.usedBytes() : "estimated");
    } else if (result instanceof List<?> list) {
      return list.stream().map(this::of).toList();
    }
    return result instanceof Record record ? fields(record) : result;
  }

  private Map<String, Object> fields(Record record) {
    var fields = new LinkedHashMap<String, Object>();
    for (RecordComponent component : record.getClass().getRecordComponents()) {
      try {
        fields.put(component.getName(), of(component.getAccessor().invoke(record)));
      } catch (ReflectiveOperationException e) {
        throw new IllegalStateException(e);
      }
    }
    return fields;
  }
}
