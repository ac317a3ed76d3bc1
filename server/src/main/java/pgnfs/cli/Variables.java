package pgnfs.cli;

import static com.google.common.base.Verify.verify;

import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.IDefaultValueProvider;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.OptionSpec;

/**
 * Gives a flag that is not on the command line the value of its PGNFS_ variable.
 *
 * <p>A flag that takes no value needs {@code fallbackValue = "true"}, or the parser reads it as the
 * opposite of its variable.
 */
record Variables(Map<String, String> environment) implements IDefaultValueProvider {
  @Override
  public @Nullable String defaultValue(ArgSpec argument) {
    if (!(argument instanceof OptionSpec flag) || flag.usageHelp() || flag.versionHelp()) {
      return null;
    }
    String name =
        "PGNFS_" + flag.longestName().substring(2).replace('-', '_').toUpperCase(Locale.ROOT);
    String value = environment.getOrDefault(name, "");
    if (flag.typeInfo().isBoolean()) {
      verify(flag.arity().max() > 0 || flag.fallbackValue().equals("true"), "%s", flag);
      value =
          value.replaceFirst("(?i)^(1|yes|on)$", "true").replaceFirst("(?i)^(0|no|off)$", "false");
    }
    // Kubernetes sets PGNFS_PORT=tcp://... in every pod beside a Service that is called pgnfs.
    return value.isEmpty() || value.startsWith("tcp://") ? null : value;
  }
}
