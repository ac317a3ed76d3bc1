package pgnfs.nfs4;

import org.jspecify.annotations.Nullable;
import pgnfs.access.ExportDenied;
import pgnfs.access.Resolver;
import pgnfs.access.Resolver.Purpose;
import pgnfs.access.Target;
import pgnfs.access.identity.Credential;
import pgnfs.base.Bytes;
import pgnfs.export.DenialReason;
import pgnfs.fs.Attributes;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.Name;
import pgnfs.fs.OwnerNames;
import pgnfs.fs.RequestId;
import pgnfs.fs.VolumeId;
import pgnfs.fs.WouldBlock;
import pgnfs.handle.FileHandle;
import pgnfs.nfs4.state.Client;
import pgnfs.nfs4.state.Requester;
import pgnfs.nfs4.state.ServerState;
import pgnfs.nfs4.state.Session;
import pgnfs.nfs4.state.SessionId;
import pgnfs.nfs4.state.StateId;
import pgnfs.nfs4.state.StateRef;
import pgnfs.nfs4.state.Status;
import pgnfs.rpc.RpcCall;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrWriter;

/** What the operations of one COMPOUND share: its current and saved files, and its slot. */
final class Context {
  /** SEQUENCE's number, session, sequence number and slot. What follows may differ in a retry. */
  private static final int SLOT_BYTES = 28;

  /** A current or saved file, with the stateid that goes with it (RFC 8881 16.2.3.1). */
  private record Position(Node node, StateId stateId) {}

  final ServerState state;
  final PseudoRoot pseudoRoot;
  final Bytes serverIdentity;
  final RpcCall call;
  final Request request;

  /** Whether the COMPOUND is on a worker. */
  boolean mayBlock;

  /** The index of the operation that is running, which is also how many are done. */
  int stepIndex;

  /**
   * Null until a SEQUENCE has run, and so always in version 4.0. It stays so for a lost session.
   */
  Session.@Nullable Turn turn;

  private final Resolver resolver;
  private @Nullable Position current;
  private @Nullable Position saved;

  Context(
      Resolver resolver,
      ServerState state,
      PseudoRoot pseudoRoot,
      Bytes serverIdentity,
      RpcCall call,
      Request request) {
    this.resolver = resolver;
    this.state = state;
    this.pseudoRoot = pseudoRoot;
    this.serverIdentity = serverIdentity;
    this.call = call;
    this.request = request;
  }

  int minorVersion() {
    return request.minorVersion();
  }

  Requester requester() {
    return new Requester(call.origin(), call.credential(), resolver.gatekeeper().rules());
  }

  Request.Step step() {
    return request.steps().get(stepIndex);
  }

  /** Moves the operation to a worker, unless it is on one. */
  void requireMayBlock() {
    if (!mayBlock) {
      throw new WouldBlock();
    }
  }

  /** Only Kerberos has names. Under AUTH_SYS a user is a number, whatever its name is here. */
  OwnerNames ownerNames() {
    if (!(call.credential() instanceof Credential.Gss gss)) {
      return OwnerNames.NONE;
    }
    return (name, isGroup) -> {
      requireMayBlock();
      return gss.names().find(name, isGroup);
    };
  }

  /** Checks a component4. It need not be UTF-8, as on Linux's own server. */
  Name name(Bytes component) {
    Refusal.check(!component.isEmpty(), Status.INVAL);
    call.noteName(component);
    return new Name(component);
  }

  Resolver resolver() {
    return resolver.blocking(mayBlock);
  }

  /**
   * Admits the call to a file, under any flavor. {@link Node} tells whether that is the right one.
   */
  Node admit(FileHandle file) {
    call.noteFile(file);
    return Node.of(resolver().resolve(call, file, Purpose.NEGOTIATE));
  }

  /**
   * Makes a file current by its handle. A wrong flavor is told here, unless what follows tells it
   * itself or needs no right one (RFC 8881 2.6.3.1.1).
   */
  void put(Node node) {
    if (!node.hasRightFlavor()) {
      request.steps().stream()
          .skip(stepIndex + 1L)
          .map(Request.Step::operation)
          .filter(next -> next.code() != Operation.SAVEFH)
          .findFirst()
          .ifPresent(next -> Refusal.check(next.has(Operation.Trait.NEGOTIATES), Status.WRONGSEC));
    }
    setCurrent(node);
  }

  /** Returns a file that a directory has led to, and that may lie in another export. */
  Node neighbor(Node directory, Attributes file) {
    Node same = directory.neighbor(file);
    if (directory.verdict().scope().isWhole()) {
      return same;
    }
    try {
      return admit(same.requireFile());
    } catch (FsException e) {
      // STALE would be taken to mean the directory.
      throw e.error() == FsError.STALE ? new Refusal(Status.NOENT) : e;
    }
  }

  /** Returns what PUTROOTFH gives this client. */
  Node root() {
    requireKnownMachine();
    return resolver().exportedRoot(call, Purpose.NEGOTIATE).map(Node::of).orElse(Node.PSEUDO_ROOT);
  }

  /** A volume that the client may not use is answered like one that does not exist. */
  Node volumeRoot(Name name) {
    try {
      return Node.of(resolver().root(call, machine(), name.toString(), Purpose.NEGOTIATE));
    } catch (ExportDenied e) {
      throw e.denial() == DenialReason.RULE ? new Refusal(Status.NOENT) : e;
    }
  }

  /** Keeps a machine that no rule admits from making state, or from replacing another's. */
  void requireKnownMachine() {
    Refusal.check(resolver().gatekeeper().admitsAnywhere(call.client()), Status.ACCESS);
  }

  FileSystem volume(VolumeId id) {
    return resolver().volume(id);
  }

  Target target(Node node) {
    FileHandle file = node.requireRightFlavor().requireFile();
    return new Target(volume(file.volume()), file.inode(), node.verdict(), machine());
  }

  private @Nullable Bytes machine() {
    return turn == null ? null : turn.session().client().name();
  }

  /** Returns a file's volume for an operation that is {@link Operation.Trait#RECORDED}. */
  FileSystem once(Target file) {
    return file.volume().forRequest(requestId(stepIndex));
  }

  /** Names an operation by the slot of its request, or in version 4.0 by the xid. */
  RequestId requestId(int index) {
    return call.requestId(
        out -> {
          out.writeInt(minorVersion())
              .writeInt(index)
              .writeInt(minorVersion() == 0 ? call.xid() : 0);
          for (Request.Step step : request.steps().subList(0, index + 1)) {
            Bytes encoded = step.encoded();
            out.writeFixed(
                step.code() == Operation.SEQUENCE ? encoded.slice(0, SLOT_BYTES) : encoded);
          }
        });
  }

  /** Returns the current file, which must be a regular one. */
  Target regularFile() {
    return target(current().requireRegular(minorVersion()));
  }

  Node current() {
    return Refusal.present(current, Status.NOFILEHANDLE).node();
  }

  @Nullable FileHandle currentHandle() {
    return current == null ? null : current.node().file();
  }

  Node saved() {
    return Refusal.present(saved, Status.NOFILEHANDLE).node();
  }

  void setCurrent(@Nullable Node node) {
    call.noteFile(node == null ? null : node.file());
    current = node == null ? null : new Position(node, StateId.INVALID);
  }

  void save() {
    saved = current;
  }

  void restore() {
    Position position =
        Refusal.present(saved, minorVersion() == 0 ? Status.RESTOREFH : Status.NOFILEHANDLE);
    put(position.node());
    current = position;
  }

  /** Writes a stateid that an operation returns, and makes it the current one. */
  void returnStateId(StateId id, XdrWriter out) {
    current = new Position(current(), id);
    id.write(out);
  }

  /** Replaces the special value that stands for the current stateid. */
  StateId resolve(StateId id) {
    if (minorVersion() == 0 || !id.equals(StateId.CURRENT)) {
      return id;
    }
    return current == null ? StateId.INVALID : current.stateId();
  }

  /** Pairs a stateid with the file that it is presented for. */
  StateRef ref(StateId id, Node node) {
    FileHandle file = Refusal.present(node.file(), Status.BAD_STATEID);
    return new StateRef(
        resolve(id), turn == null ? null : turn.session().client(), file, requester());
  }

  /** Returns the current file, once the stateid is found to allow the access. */
  Target regularFile(StateId id, int access) {
    return regularFile(current(), id, access);
  }

  Target regularFile(Node node, StateId id, int access) {
    Target file = target(node.requireRegular(minorVersion()));
    state.opens().checkAccess(ref(id, node), access, mayBlock);
    return file;
  }

  /** Returns the session's client, or in version 4.0 the one that the arguments name. */
  Client client(long clientId) {
    return turn != null ? turn.session().client() : state.clientIds().renew(clientId, requester());
  }

  Session session() {
    return Refusal.present(turn, Status.OP_NOT_IN_SESSION).session();
  }

  boolean isIn(SessionId session) {
    return turn != null && turn.session().id().equals(session);
  }
}
