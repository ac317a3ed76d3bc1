package pgnfs.handle;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.hash.Hashing;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.Bytes;
import pgnfs.testing.AsRoot;

class HmacTest {
  @ParameterizedTest
  @ValueSource(ints = {1, 32, 64, 65})
  void agreesWithTheJdkForKeysOfAnyLength(int keyBytes) {
    Bytes key = AsRoot.noise(1, keyBytes);
    byte[] message = AsRoot.noise(2, 200).toArray();
    var hmac = new Hmac(key);
    for (int length = 0; length <= message.length; length++) {
      assertThat(hmac.of(message, length))
          .isEqualTo(Hashing.hmacSha256(key.toArray()).hashBytes(message, 0, length).asBytes());
    }
  }
}
