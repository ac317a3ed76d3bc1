package pgnfs.observe;

import com.google.common.base.Ascii;
import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonDeserializer;
import com.google.gson.JsonPrimitive;
import com.google.gson.JsonSerializer;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.function.Function;
import pgnfs.base.Wait;
import pgnfs.observe.log.Printable;

/** The JSON form of the records that the status page and the commands show. */
public final class Json {
  private static final Gson GSON =
      new GsonBuilder()
          .setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES)
          .serializeNulls()
          .registerTypeAdapter(Instant.class, writing(Json::time))
          .registerTypeAdapter(Instant.class, reading(Instant::parse))
          .registerTypeHierarchyAdapter(Enum.class, writing(Json::constant))
          .registerTypeAdapter(State.class, constants(State::valueOf))
          .registerTypeAdapter(Wait.Kind.class, constants(Wait.Kind::valueOf))
          .registerTypeAdapter(Question.Verb.class, constants(Question.Verb::valueOf))
          .registerTypeAdapter(double.class, writing(Json::number))
          .registerTypeAdapter(Double.class, writing(Json::number))
          .create();

  private Json() {}

  public static String write(Record value) {
    return Printable.json(GSON.toJson(value));
  }

  public static String forPeople(Record value) {
    return Printable.json(GSON.newBuilder().setPrettyPrinting().create().toJson(value));
  }

  static <T extends Record> T read(String json, Class<T> type) {
    return GSON.fromJson(json, type);
  }

  private static JsonPrimitive time(Instant time) {
    return new JsonPrimitive(time.truncatedTo(ChronoUnit.MILLIS).toString());
  }

  private static JsonPrimitive constant(Enum<?> value) {
    return new JsonPrimitive(Ascii.toLowerCase(value.name()));
  }

  /** Leaves out the digits that a division made up. */
  private static JsonPrimitive number(Double value) {
    BigDecimal rounded =
        BigDecimal.valueOf(value).setScale(value < 1 ? 6 : 2, RoundingMode.HALF_UP);
    return new JsonPrimitive(new BigDecimal(rounded.stripTrailingZeros().toPlainString()));
  }

  private static <T> JsonSerializer<T> writing(Function<T, JsonPrimitive> writer) {
    return (value, type, context) -> writer.apply(value);
  }

  private static <T> JsonDeserializer<T> constants(Function<String, T> byName) {
    return reading(text -> byName.apply(Ascii.toUpperCase(text)));
  }

  private static <T> JsonDeserializer<T> reading(Function<String, T> reader) {
    return (json, type, context) -> reader.apply(json.getAsString());
  }
}
