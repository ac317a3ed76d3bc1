package pgnfs.access;

import com.google.common.net.InetAddresses;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import pgnfs.access.identity.Sender;
import pgnfs.base.Bytes;
import pgnfs.export.DenialReason;
import pgnfs.export.ExportPath;
import pgnfs.export.Gatekeeper;
import pgnfs.export.Grant;
import pgnfs.export.Scope;
import pgnfs.export.Verdict;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.MountProof;
import pgnfs.fs.Name;
import pgnfs.fs.VolumeId;
import pgnfs.fs.VolumeName;
import pgnfs.fs.Volumes;
import pgnfs.handle.BadHandle;
import pgnfs.handle.FileHandle;
import pgnfs.handle.Handles;

/**
 * The only way from a handle, a volume's name or a claim's key to a file and a caller. It applies
 * the export rules to every call, so new rules hold at once. A protocol only says what the file is
 * wanted for, and maps the failures: {@link BadHandle}, {@link ExportDenied} and {@link
 * FsException}.
 */
public record Resolver(Volumes volumes, Handles handles, Gatekeeper gatekeeper) {
  /**
   * What a file is wanted for. A client must learn what its rule demands before it can meet that,
   * so some purposes excuse a demand. A call that is excused acts as the anonymous user, to read.
   */
  public enum Purpose {
    /** The call must meet all of its rule. */
    USE,
    /** The same, for a protocol that walks through {@linkplain Scope#isPassage passages}. */
    BROWSE,

    /** Any flavor will do for a volume's root: an automounter has no ticket (RFC 2623 2.3.2). */
    PROBE,
    /** Any flavor will do, so that SECINFO can tell the right one (RFC 8881 2.6). */
    NEGOTIATE,
    /** Clients mount with AUTH_SYS on plain TCP, whatever they will use then (RFC 2623 2.7). */
    MOUNT,
    /** NLM has no Kerberos and no TLS, which the option {@code insecure_locks} excuses. */
    LOCK;

    boolean entersPassages() {
      return this == BROWSE || this == NEGOTIATE || this == MOUNT;
    }

    private boolean excuses(DenialReason denial, boolean isRoot) {
      return switch (this) {
        case USE, BROWSE, LOCK -> false;
        case PROBE -> denial == DenialReason.FLAVOR && isRoot;
        case NEGOTIATE -> denial == DenialReason.FLAVOR;
        case MOUNT -> denial == DenialReason.FLAVOR || denial == DenialReason.CHANNEL;
      };
    }
  }

  /** Returns a resolver for a thread that may or may not wait for the database. */
  public Resolver blocking(boolean mayBlock) {
    return mayBlock ? this : new Resolver(volumes.nonBlocking(), handles, gatekeeper.nonBlocking());
  }

  public Target resolve(Sender sender, Bytes handle, Purpose purpose) {
    return resolve(sender, handles.decode(handle), purpose);
  }

  public Target resolve(Sender sender, FileHandle file, Purpose purpose) {
    FileSystem volume = volume(file.volume());
    ExportPath path =
        switch (volume.admission()) {
          case BY_NAME -> ExportPath.of(volume.name());
          // Handles cannot be forged, so the caller has this one from somebody who showed the key.
          case BY_KEY -> ExportPath.KEYS;
          case CLOSED -> throw new FsException(FsError.STALE);
        };
    Optional<Verdict> judged =
        new Placement(gatekeeper, sender, purpose).judge(volume, path, file.inode());
    boolean isRoot =
        purpose == Purpose.PROBE
            && (file.inode().equals(volume.root())
                || judged.filter(verdict -> verdict.scope().isTop()).isPresent());
    return target(sender, volume, file.inode(), admit(sender, path, judged, purpose, isRoot));
  }

  /**
   * Finds a root by a volume's name or a claim's key. The rules come first, so a refused client
   * cannot tell what exists.
   */
  public Target root(Sender sender, String name, Purpose purpose) {
    return root(sender, null, name, purpose);
  }

  /** The same for a call in a session, whose machine may show a ticket in place of the key. */
  public Target root(Sender sender, @Nullable Bytes machine, String name, Purpose purpose) {
    Optional<MountProof> key = MountProof.in(name);
    if (key.isPresent()) {
      return root(sender, ExportPath.KEYS, () -> volumes.find(key.get(), machine), purpose);
    }
    if (!VolumeName.isValid(name)) {
      throw new FsException(FsError.NOT_FOUND);
    }
    var valid = new VolumeName(name);
    return root(sender, ExportPath.of(valid), () -> volumes.find(valid), purpose);
  }

  private Target root(
      Sender sender, ExportPath path, Supplier<Optional<FileSystem>> finder, Purpose purpose) {
    Optional<Verdict> judged =
        gatekeeper.judgeDirectory(sender.origin(), sender.credential(), path);
    Verdict verdict = admit(sender, path, judged, purpose, /* isRoot= */ true);
    FileSystem volume = finder.get().orElseThrow(() -> new FsException(FsError.NOT_FOUND));
    return target(sender, volume, volume.root(), verdict);
  }

  /** Finds the export that has {@code fsid=0} for a client, if one has. */
  public Optional<Target> exportedRoot(Sender sender, Purpose purpose) {
    return gatekeeper
        .rootFor(sender.origin().address())
        .map(
            path -> {
              FileSystem volume = root(sender, path.names().get(0).toString(), purpose).volume();
              InodeId directory = volume.root();
              for (Name name : path.names().subList(1, path.depth())) {
                directory = volume.lookup(Caller.ROOT, directory, name).file().id();
              }
              return resolve(sender, new FileHandle(volume.id(), directory), purpose);
            });
  }

  /** Finds the volume of a file that the call has been admitted to already. */
  public FileSystem volume(VolumeId id) {
    return volumes.find(id).orElseThrow(() -> new FsException(FsError.STALE));
  }

  /**
   * Returns the volumes for which a client has a rule, and no claim. Asking refuses nothing, and
   * logs nothing.
   */
  public List<FileSystem> visibleTo(InetAddress client) {
    return volumes.list().stream()
        .filter(volume -> !gatekeeper.exportsOf(client, volume.name()).isEmpty())
        .toList();
  }

  public Bytes encode(FileSystem volume, InodeId file) {
    return handles.encode(new FileHandle(volume.id(), file));
  }

  /** Adds to what the rules grant: where the caller is from, and the volume's own setting. */
  private static Target target(Sender sender, FileSystem volume, InodeId file, Verdict verdict) {
    String principal = sender.credential().principal();
    String source =
        principal != null ? principal : InetAddresses.toAddrString(sender.origin().address());
    Grant byRule = verdict.grant();
    var grant = new Grant(byRule.caller().from(source), byRule.readOnly() || volume.isReadOnly());
    return new Target(
        volume, file, new Verdict(verdict.denial(), grant, verdict.flavors(), verdict.scope()));
  }

  private Verdict admit(
      Sender sender, ExportPath path, Optional<Verdict> judged, Purpose purpose, boolean isRoot) {
    // NLM's notice of a restart has no handle, so a client with only a key could never clear its
    // locks.
    if (purpose == Purpose.LOCK && path.equals(ExportPath.KEYS)) {
      throw new ExportDenied(DenialReason.RULE);
    }
    DenialReason denial = judged.isEmpty() ? DenialReason.RULE : judged.get().denial();
    if (denial != null && !purpose.excuses(denial, isRoot)) {
      gatekeeper.noteRefusal(sender.origin(), path, denial);
      throw new ExportDenied(denial);
    }
    return judged.orElseThrow();
  }
}
