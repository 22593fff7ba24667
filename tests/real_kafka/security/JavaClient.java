import java.io.FileOutputStream;
import java.io.File;
import java.security.KeyStore;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.ConfigDef;

/** What only Java can tell or make. */
public class JavaClient {
    public static void main(String[] arguments) throws Exception {
        if (arguments.length == 0) {
            printDefaults();
        } else {
            changeKeyPassword(arguments[0], arguments[1].toCharArray(), arguments[2].toCharArray());
        }
    }

    /** Every property of the producer. One without a default has no equals sign. */
    static void printDefaults() {
        for (var key : ProducerConfig.configDef().configKeys().values()) {
            var value = key.hasDefault() ? ConfigDef.convertToString(key.defaultValue, key.type) : null;
            System.out.println(value == null ? key.name : key.name + "=" + value);
        }
    }

    /** keytool refuses to do this in PKCS12. */
    static void changeKeyPassword(String file, char[] password, char[] keyPassword) throws Exception {
        var store = KeyStore.getInstance(new File(file), password);
        var alias = store.aliases().nextElement();
        store.setKeyEntry(alias, store.getKey(alias, password), keyPassword, store.getCertificateChain(alias));
        try (var out = new FileOutputStream(file)) {
            store.store(out, password);
        }
    }
}
