package pgnfs.cli;

import pgnfs.base.UserError;
import pgnfs.cli.service.Engine;
import picocli.CommandLine.Option;

/** The choice of who speaks the protocols. */
final class EngineOptions {
  @Option(
      names = "--engine",
      paramLabel = "ENGINE",
      converter = Values.EngineName.class,
      description = "native, or nfs4j in a jar that was built with it (default: native).")
  private String name = "native";

  String name() {
    return name;
  }

  boolean isNative() {
    return name.equals("native");
  }

  Engine load() {
    if (isNative()) {
      return Engine.NATIVE;
    }
    return Engine.nfs4j()
        .orElseThrow(
            () ->
                new UserError(
                    "This jar has no nfs4j engine: build one with"
                        + " 'mvn -Pnfs4j -Dnfs4j.version=VERSION package', as docs/nfs4j.md says."));
  }
}
