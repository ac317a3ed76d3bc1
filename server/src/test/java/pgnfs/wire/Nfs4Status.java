package pgnfs.wire;

import java.util.stream.Stream;
import pgnfs.xdr.XdrReader;

/** The values of nfsstat4, kept apart from the server's so that a wrong number there shows. */
public enum Nfs4Status {
  OK(0),
  PERM(1),
  NOENT(2),
  NXIO(6),
  ACCESS(13),
  EXIST(17),
  XDEV(18),
  NOTDIR(20),
  ISDIR(21),
  INVAL(22),
  FBIG(27),
  NOSPC(28),
  ROFS(30),
  NAMETOOLONG(63),
  NOTEMPTY(66),
  STALE(70),
  BADHANDLE(10_001),
  BAD_COOKIE(10_003),
  NOTSUPP(10_004),
  TOOSMALL(10_005),
  BADTYPE(10_007),
  DELAY(10_008),
  SAME(10_009),
  DENIED(10_010),
  EXPIRED(10_011),
  LOCKED(10_012),
  GRACE(10_013),
  SHARE_DENIED(10_015),
  WRONGSEC(10_016),
  CLID_INUSE(10_017),
  RESOURCE(10_018),
  NOFILEHANDLE(10_020),
  MINOR_VERS_MISMATCH(10_021),
  STALE_CLIENTID(10_022),
  STALE_STATEID(10_023),
  OLD_STATEID(10_024),
  BAD_STATEID(10_025),
  BAD_SEQID(10_026),
  NOT_SAME(10_027),
  SYMLINK(10_029),
  RESTOREFH(10_030),
  ATTRNOTSUPP(10_032),
  NO_GRACE(10_033),
  RECLAIM_BAD(10_034),
  RECLAIM_CONFLICT(10_035),
  BADXDR(10_036),
  LOCKS_HELD(10_037),
  OPENMODE(10_038),
  BADOWNER(10_039),
  BADNAME(10_041),
  OP_ILLEGAL(10_044),
  BADSESSION(10_052),
  BADSLOT(10_053),
  COMPLETE_ALREADY(10_054),
  CONN_NOT_BOUND_TO_SESSION(10_055),
  SEQ_MISORDERED(10_063),
  SEQUENCE_POS(10_064),
  REQ_TOO_BIG(10_065),
  REP_TOO_BIG(10_066),
  REP_TOO_BIG_TO_CACHE(10_067),
  RETRY_UNCACHED_REP(10_068),
  TOO_MANY_OPS(10_070),
  OP_NOT_IN_SESSION(10_071),
  CLIENTID_BUSY(10_074),
  SEQ_FALSE_RETRY(10_076),
  NOT_ONLY_OP(10_081),
  WRONG_CRED(10_082),
  WRONG_TYPE(10_083),
  DELEG_REVOKED(10_087),
  UNION_NOTSUPP(10_090),
  NOXATTR(10_095),
  XATTR2BIG(10_096);

  private final int code;

  Nfs4Status(int code) {
    this.code = code;
  }

  static Nfs4Status read(XdrReader in) {
    int code = in.readInt();
    return Stream.of(values())
        .filter(status -> status.code == code)
        .findAny()
        .orElseThrow(() -> new AssertionError("unexpected status " + code));
  }
}
