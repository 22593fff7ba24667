import java.io.IOException;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Map;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.DoubleDeserializer;
import org.apache.kafka.common.serialization.FloatDeserializer;
import org.apache.kafka.common.serialization.IntegerDeserializer;
import org.apache.kafka.common.serialization.LongDeserializer;
import org.apache.kafka.common.serialization.ShortDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;

/** Reads a file of "serializer charset base64" lines, and prints what Java makes of each. */
public final class Deserialize {
  private Deserialize() {}

  public static void main(String[] arguments) throws IOException {
    PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    for (String line : Files.readAllLines(Path.of(arguments[0]))) {
      String[] words = line.split(" ", -1);
      out.println(read(words[0], words[1], Base64.getDecoder().decode(words[2])));
    }
  }

  private static Object read(String serializer, String charset, byte[] b) {
    return switch (serializer) {
      case "string", "json" -> text(charset, b);
      case "bytearray" -> text(charset, new ByteArrayDeserializer().deserialize("", b));
      case "int16" -> new ShortDeserializer().deserialize("", b);
      case "int32" -> new IntegerDeserializer().deserialize("", b);
      case "int64" -> new LongDeserializer().deserialize("", b);
      case "float32" -> new FloatDeserializer().deserialize("", b);
      case "float64" -> new DoubleDeserializer().deserialize("", b);
      case "biginteger" -> new BigInteger(b);
      case "bigdecimal" ->
          new BigDecimal(new BigInteger(b, 4, b.length - 4), ByteBuffer.wrap(b).getInt());
      default -> throw new IllegalArgumentException(serializer);
    };
  }

  private static String text(String charset, byte[] bytes) {
    try (StringDeserializer deserializer = new StringDeserializer()) {
      deserializer.configure(Map.of("deserializer.encoding", charset), false);
      return deserializer.deserialize("", bytes);
    }
  }
}
