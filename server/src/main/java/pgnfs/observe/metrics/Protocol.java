package pgnfs.observe.metrics;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableList;
import com.google.common.primitives.UnsignedInts;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Wait;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrWriter;

/** The RPC programs, with the names that their RFCs give to operations and statuses. */
public enum Protocol {
  /** RFC 1813 3.3. */
  NFS3(
      """
      NULL GETATTR SETATTR LOOKUP ACCESS READLINK READ WRITE CREATE MKDIR SYMLINK MKNOD REMOVE RMDIR
      RENAME LINK READDIR READDIRPLUS FSSTAT FSINFO PATHCONF COMMIT"""),
  /** The operations of a COMPOUND, from 3 (RFC 7863 2, RFC 8276 8.6), and the NULL procedure. */
  NFS4(
      """
      NULL ILLEGAL ILLEGAL ACCESS CLOSE COMMIT CREATE DELEGPURGE DELEGRETURN GETATTR GETFH LINK LOCK
      LOCKT LOCKU LOOKUP LOOKUPP NVERIFY OPEN OPENATTR OPEN_CONFIRM OPEN_DOWNGRADE PUTFH PUTPUBFH
      PUTROOTFH READ READDIR READLINK REMOVE RENAME RENEW RESTOREFH SAVEFH SECINFO SETATTR
      SETCLIENTID SETCLIENTID_CONFIRM VERIFY WRITE RELEASE_LOCKOWNER BACKCHANNEL_CTL
      BIND_CONN_TO_SESSION EXCHANGE_ID CREATE_SESSION DESTROY_SESSION FREE_STATEID
      GET_DIR_DELEGATION GETDEVICEINFO GETDEVICELIST LAYOUTCOMMIT LAYOUTGET LAYOUTRETURN
      SECINFO_NO_NAME SEQUENCE SET_SSV TEST_STATEID WANT_DELEGATION DESTROY_CLIENTID
      RECLAIM_COMPLETE ALLOCATE COPY COPY_NOTIFY DEALLOCATE IO_ADVISE LAYOUTERROR LAYOUTSTATS
      OFFLOAD_CANCEL OFFLOAD_STATUS READ_PLUS SEEK WRITE_SAME CLONE GETXATTR SETXATTR LISTXATTRS
      REMOVEXATTR"""),
  /** RFC 1813 5.2. */
  MOUNT("NULL MNT DUMP UMNT UMNTALL EXPORT"),
  /** RFC 1813 6.2. */
  NLM(
      """
      NULL TEST LOCK CANCEL UNLOCK GRANTED TEST_MSG LOCK_MSG CANCEL_MSG UNLOCK_MSG GRANTED_MSG
      TEST_RES LOCK_RES CANCEL_RES UNLOCK_RES GRANTED_RES ILLEGAL ILLEGAL ILLEGAL ILLEGAL SHARE
      UNSHARE NM_LOCK FREE_ALL"""),
  NSM("NULL STAT MON UNMON UNMON_ALL SIMU_CRASH NOTIFY"),
  /** A program that is not served, or a call that names none. */
  OTHER("");

  static final int OK = 0;
  static final int COMPOUND = 1;
  private static final int MNT = 1;

  private final ImmutableList<String> operations;

  Protocol(String names) {
    operations =
        ImmutableList.copyOf(
            Splitter.on(CharMatcher.whitespace()).omitEmptyStrings().split(names + " ILLEGAL"));
  }

  public static Protocol of(int program, int version) {
    return switch (program) {
      case 100_003 ->
          switch (version) {
            case 3 -> NFS3;
            case 4 -> NFS4;
            default -> OTHER;
          };
      case 100_005 -> MOUNT;
      case 100_021 -> NLM;
      case 100_024 -> NSM;
      default -> OTHER;
    };
  }

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Names what a call is doing. The nfs4j engine does not tell how far a COMPOUND has got. */
  public String operationName(int number) {
    return this == NFS4 && number == COMPOUND
        ? "COMPOUND"
        : operations.get(UnsignedInts.min(number, operations.size() - 1));
  }

  /** Returns the names by number. The last stands for every number that has none. */
  List<String> operations() {
    return operations;
  }

  /** Reads the status from a procedure's results. One that has none has succeeded. */
  int status(int procedure, XdrWriter reply, int results) {
    if (reply.position() == results) {
      return OK;
    }
    return switch (this) {
      case NFS3, NFS4 -> reply.intAt(results);
      case MOUNT -> procedure == MNT ? reply.intAt(results) : OK;
      case NLM -> reply.intAt(results + XdrWriter.opaqueSize(reply.intAt(results))); // A cookie.
      case NSM, OTHER -> OK;
    };
  }

  /** Returns what a status tells its client to wait for and then try again, if it does. */
  @Nullable Wait obstacle(int status) {
    if (this == NFS4 && status == pgnfs.nfs4.state.Status.GRACE.code()) {
      return Wait.Kind.GRACE;
    }
    if (this == NLM && status == pgnfs.nlm.Status.DENIED_GRACE_PERIOD.code()) {
      return Wait.Kind.GRACE;
    }
    // NFSv4's DELAY has the same number.
    return status == pgnfs.nfs3.Status.JUKEBOX.code() ? Wait.Kind.OTHER : null;
  }

  /** A status that only the nfs4j engine sends goes by its number. */
  String statusName(int status) {
    Refusal.Code[] known =
        switch (this) {
          case NFS3, MOUNT -> pgnfs.nfs3.Status.values();
          case NFS4 -> pgnfs.nfs4.state.Status.values();
          case NLM, NSM, OTHER -> pgnfs.nlm.Status.values();
        };
    return Stream.of(known)
        .filter(each -> each.code() == status)
        .map(Refusal.Code::name)
        .findFirst()
        .orElse(String.valueOf(status));
  }
}
