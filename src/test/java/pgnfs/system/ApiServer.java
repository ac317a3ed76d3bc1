package pgnfs.system;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPairGenerator;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import pgnfs.launch.Child;
import pgnfs.launch.Outcome;

/**
 * A real kube-apiserver with its etcd. They run on a {@link PrivateMachine}, as does every kubectl
 * and Helm, which can therefore reach no other cluster. There are no controllers and no nodes.
 */
final class ApiServer {
  private static final String KUBECONFIG =
      """
      apiVersion: v1
      kind: Config
      clusters:
        - name: test
          cluster: {server: "https://127.0.0.1:6443", certificate-authority: certificates/apiserver.crt}
      users: [{name: test, user: {token: "%s"}}]
      contexts: [{name: test, context: {cluster: test, user: test, namespace: pgnfs}}]
      current-context: test
      """;
  private static final String START =
      """
      cd '%s'
      exec kube-apiserver --etcd-servers=http://127.0.0.1:2379 --cert-dir=certificates \
        --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none \
        --service-cluster-ip-range=10.96.0.0/12 --token-auth-file=tokens \
        --authorization-mode=RBAC --allow-privileged \
        --service-account-issuer=test --service-account-key-file=key.pem \
        --service-account-signing-key-file=key.pem
      """;

  private final Sandbox sandbox;
  private final PrivateMachine machine;

  ApiServer(Sandbox sandbox) throws Exception {
    Needs.programs("etcd", "kube-apiserver", "kubectl", "helm");
    this.sandbox = sandbox;
    machine = new PrivateMachine(sandbox);
    String token = UUID.randomUUID().toString();
    Files.writeString(sandbox.path("tokens"), token + ",test,test,system:masters\n");
    Files.writeString(sandbox.path("kubeconfig"), KUBECONFIG.formatted(token));
    byte[] key = KeyPairGenerator.getInstance("RSA").generateKeyPair().getPrivate().getEncoded();
    Files.writeString(
        sandbox.path("key.pem"),
        "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n"
            .formatted("PRIVATE KEY", Base64.getMimeEncoder().encodeToString(key)));
    machine.start("exec etcd --data-dir='%s'".formatted(sandbox.path("etcd")));
    Child server = machine.start(START.formatted(sandbox.path("")));
    server.awaitUntil(() -> kubectl("get", "--raw=/readyz").status() == 0);
  }

  PrivateMachine machine() {
    return machine;
  }

  /** Fills a directory as the kubelet fills a pod's volume for its service account. */
  void project(String account, Path directory) throws Exception {
    Files.writeString(directory.resolve("token"), kubectl("create", "token", account).succeeded());
    Files.writeString(directory.resolve("namespace"), "pgnfs");
    Files.writeString(
        directory.resolve("ca.crt"), Files.readString(sandbox.path("certificates/apiserver.crt")));
  }

  Outcome kubectl(String... arguments) throws Exception {
    List<String> command = new ArrayList<>(List.of("kubectl"));
    command.addAll(List.of(arguments));
    return run(command);
  }

  /** Runs a program whose kubectl is pointed at this server. */
  Outcome run(List<String> command) throws Exception {
    List<String> line = new ArrayList<>(List.of(machine.entry()));
    line.addAll(command);
    var variables =
        Map.of(
            "KUBECONFIG", sandbox.path("kubeconfig").toString(),
            "HOME", sandbox.path("").toString());
    return sandbox.start(line, variables).finish();
  }

  /** Creates objects. An unknown field or any warning is a failure. */
  Outcome create(String manifests) throws Exception {
    return kubectl("create", "--warnings-as-errors", "--filename=" + save(manifests));
  }

  JsonNode get(String kindAndName) throws Exception {
    return Json.parse(kubectl("get", kindAndName, "--output=json").succeeded());
  }

  private Path save(String manifests) throws IOException {
    return Files.writeString(Files.createTempFile(sandbox.path(""), "manifests-", ""), manifests);
  }
}
