package pgnfs.observe;

import com.google.gson.annotations.SerializedName;
import java.util.Locale;

/** Where a {@code serve} process stands. Only a serving one is ready. */
public enum State {
  @SerializedName("starting")
  STARTING,
  @SerializedName("waiting_for_database")
  WAITING_FOR_DATABASE,
  @SerializedName("standing_by")
  STANDING_BY,
  @SerializedName("serving")
  SERVING,
  @SerializedName("stopping")
  STOPPING;

  /** Returns the state in words, such as "standing by". */
  public String words() {
    return label().replace('_', ' ');
  }

  String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
