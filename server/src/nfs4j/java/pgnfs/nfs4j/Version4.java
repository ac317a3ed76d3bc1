package pgnfs.nfs4j;

import com.google.common.primitives.UnsignedInts;
import com.google.common.primitives.UnsignedLongs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.dcache.nfs.v4.NFSServerV41;
import org.dcache.nfs.v4.NFSv4Defaults;
import org.dcache.nfs.v4.xdr.COMPOUND4args;
import org.dcache.nfs.v4.xdr.COPY4args;
import org.dcache.nfs.v4.xdr.CREATE_SESSION4args;
import org.dcache.nfs.v4.xdr.count4;
import org.dcache.nfs.v4.xdr.createhow4;
import org.dcache.nfs.v4.xdr.fattr4;
import org.dcache.nfs.v4.xdr.nfs4_prot;
import org.dcache.nfs.v4.xdr.nfs_argop4;
import org.dcache.nfs.v4.xdr.nfs_opnum4;
import org.dcache.nfs.v4.xdr.uint32_t;
import org.dcache.nfs.v4.xdr.utf8str_cs;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.FileSystem;
import pgnfs.nfs4.DecodedRequest;
import pgnfs.nfs4.Request;
import pgnfs.nfs4.SentAttributes;
import pgnfs.nfs4.state.Status;
import pgnfs.rpc.RpcError;
import pgnfs.rpc.RpcLimits;
import pgnfs.rpc.Task;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrException;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/**
 * Prepares a COMPOUND for nfs4j. Its generated decoders allocate an array of whatever length a
 * client names, so they see only operations that our own decoders have accepted.
 */
record Version4(NFSServerV41 server) implements Adapter.Planner {
  /** Holds any result of a fixed size. The longest names a lock's owner, of up to 1 KiB. */
  private static final int SMALL_RESULT = 1280;

  private static final int MAX_LISTING = 128 << 10;

  /** Larger results are not worth their room in the duplicate request cache. */
  private static final int MAX_CACHED_RESULT = 32 << 10;

  @Override
  public Adapter.Plan plan(int procedure, XdrReader in) {
    if (procedure != nfs4_prot.NFSPROC4_COMPOUND_4) {
      throw RpcError.procedureUnavailable();
    }
    DecodedRequest decoded = DecodedRequest.decode(in);
    Request request = decoded.request();
    List<nfs_argop4> operations = new ArrayList<>();
    int resultBytes = SMALL_RESULT;
    for (Request.Step step : request.steps()) {
      nfs_argop4 operation = decode(request, step);
      int bytes = SMALL_RESULT + limit(operation);
      if (resultBytes + bytes > RpcLimits.MAX_RECORD_BYTES) {
        Status status = request.minorVersion() == 0 ? Status.RESOURCE : Status.REP_TOO_BIG;
        operations.add(new Operations.Refused(step.code(), status));
        break;
      }
      operations.add(operation);
      resultBytes += bytes;
    }
    var compound = new COMPOUND4args();
    compound.tag = new utf8str_cs();
    compound.tag.value = request.tag().toArray();
    // nfs4j reads the number as signed, and would serve a negative one.
    compound.minorversion =
        new uint32_t(UnsignedInts.min(request.minorVersion(), Integer.MAX_VALUE));
    compound.argarray = operations.toArray(nfs_argop4[]::new);
    boolean once = decoded.needsDuplicateCache() && resultBytes <= MAX_CACHED_RESULT;
    return new Adapter.Plan(
        once ? Task.Mode.ONCE : Task.Mode.BLOCKING,
        resultBytes,
        call -> call.reply(server.NFSPROC4_COMPOUND_4(call, compound)));
  }

  private static nfs_argop4 decode(Request request, Request.Step step) {
    if (step.status() != Status.OK) {
      return new Operations.Refused(step.code(), step.status());
    }
    try {
      var attributes = new XdrWriter();
      var wire = new Wire(step.encoded(), attributes);
      var operation = new nfs_argop4(wire);
      fattr4 toSet = attributesToSet(operation);
      if (toSet == null) {
        return operation;
      }
      toSet.xdrEncode(wire);
      Refusal.Code status =
          SentAttributes.checkSettable(attributes.toBytes(), request.minorVersion());
      return status == Status.OK ? operation : new Operations.Refused(step.code(), status);
    } catch (IOException | XdrException e) {
      return new Operations.Refused(step.code(), Status.BADXDR);
    }
  }

  /** nfs4j decodes their values later, with a codec of its own that checks no length. */
  private static @Nullable fattr4 attributesToSet(nfs_argop4 operation) {
    return switch (operation.argop) {
      case nfs_opnum4.OP_SETATTR -> operation.opsetattr.obj_attributes;
      case nfs_opnum4.OP_CREATE -> operation.opcreate.createattrs;
      case nfs_opnum4.OP_OPEN -> {
        createhow4 how = operation.opopen.openhow.how;
        if (how == null) {
          yield null;
        }
        yield how.ch_createboth == null ? how.createattrs : how.ch_createboth.cva_attrs;
      }
      default -> null;
    };
  }

  /**
   * Lowers what an operation asks for to what is served, and returns the most bulk in its result.
   */
  private static int limit(nfs_argop4 operation) {
    if (operation instanceof Operations.Refused) {
      return 0;
    }
    return switch (operation.argop) {
      case nfs_opnum4.OP_READ -> lower(operation.opread.count, FileSystem.MAX_TRANSFER);
      case nfs_opnum4.OP_READDIR -> {
        lower(operation.opreaddir.dircount, MAX_LISTING);
        // nfs4j's estimate of an entry leaves out a few bytes.
        yield lower(operation.opreaddir.maxcount, MAX_LISTING) * 9 / 8;
      }
      // A byte that is not UTF-8 comes back as three.
      case nfs_opnum4.OP_READLINK -> 3 * FileSystem.MAX_TARGET;
      case nfs_opnum4.OP_LISTXATTRS -> 3 * FileSystem.MAX_XATTR_LIST;
      case nfs_opnum4.OP_GETXATTR -> FileSystem.MAX_XATTR_VALUE;
      case nfs_opnum4.OP_TEST_STATEID ->
          Integer.BYTES * operation.optest_stateid.ts_stateids.length;
      case nfs_opnum4.OP_CREATE_SESSION -> {
        CREATE_SESSION4args session = operation.opcreate_session;
        lower(session.csa_fore_chan_attrs.ca_maxrequestsize, RpcLimits.MAX_RECORD_BYTES);
        lower(session.csa_fore_chan_attrs.ca_maxresponsesize, RpcLimits.MAX_RECORD_BYTES);
        // With a back channel nfs4j gives delegations, which no NFSv3 call or REMOVE recalls.
        session.csa_flags.value &= ~nfs4_prot.CREATE_SESSION4_FLAG_CONN_BACK_CHAN;
        yield 0;
      }
      case nfs_opnum4.OP_COPY -> {
        // Only a back channel could report a later end. A client goes on after a short copy.
        COPY4args copy = operation.opcopy;
        copy.ca_synchronous = true;
        copy.ca_consecutive = true;
        copy.ca_count.value =
            UnsignedLongs.min(copy.ca_count.value, NFSv4Defaults.NFS4_MAXIOBUFFERSIZE);
        yield 0;
      }
      default -> 0;
    };
  }

  private static int lower(count4 count, int max) {
    count.value = UnsignedInts.min(count.value, max);
    return count.value;
  }
}
