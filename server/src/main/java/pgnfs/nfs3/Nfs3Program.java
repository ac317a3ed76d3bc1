package pgnfs.nfs3;

import static pgnfs.nfs3.Request.Use.CHANGE;
import static pgnfs.nfs3.Request.Use.PROBE;
import static pgnfs.nfs3.Request.Use.READ;
import static pgnfs.rpc.Task.Mode.ONCE;
import static pgnfs.rpc.Task.Mode.QUICK;

import java.util.List;
import java.util.function.Function;
import pgnfs.access.ExportDenied;
import pgnfs.access.Resolver;
import pgnfs.base.Bytes;
import pgnfs.export.DenialReason;
import pgnfs.fs.FsException;
import pgnfs.fs.Removal;
import pgnfs.fs.WouldBlock;
import pgnfs.handle.BadHandle;
import pgnfs.rpc.RpcCall;
import pgnfs.rpc.RpcError;
import pgnfs.rpc.RpcProgram;
import pgnfs.rpc.Task;
import pgnfs.state.FileStates;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** NFS version 3 (RFC 1813): the table of procedures, and what is common to their replies. */
public record Nfs3Program(Resolver resolver, FileStates states) implements RpcProgram {

  /** What a failure's reply tells of a file that the call named: a post_op_attr or a wcc_data. */
  private enum Detail {
    ATTRIBUTES,
    WCC
  }

  /**
   * A row of the table.
   *
   * @param use what it does with the file that its first argument names
   * @param decoder reads the other arguments
   * @param onFailure one detail for each handle among the arguments, in their order
   */
  private record Procedure(
      Task.Mode mode,
      Request.Use use,
      Function<XdrReader, Action> decoder,
      List<Detail> onFailure) {}

  /** Procedure N is in row N, counted from 1, and is defined in RFC 1813 3.3.N. */
  private static final List<Procedure> PROCEDURES =
      List.of(
          row(QUICK, PROBE, AttributeProcedures::getattr),
          row(ONCE, CHANGE, AttributeProcedures::setattr, Detail.WCC),
          row(QUICK, READ, NameProcedures::lookup, Detail.ATTRIBUTES),
          row(QUICK, READ, AttributeProcedures::access, Detail.ATTRIBUTES),
          row(QUICK, READ, ContentProcedures::readlink, Detail.ATTRIBUTES),
          row(QUICK, READ, ContentProcedures::read, Detail.ATTRIBUTES),
          // Run twice, a WRITE could land on top of a later one.
          row(ONCE, CHANGE, ContentProcedures::write, Detail.WCC),
          row(ONCE, CHANGE, CreationProcedures::create, Detail.WCC),
          row(ONCE, CHANGE, CreationProcedures::mkdir, Detail.WCC),
          row(ONCE, CHANGE, CreationProcedures::symlink, Detail.WCC),
          row(ONCE, CHANGE, CreationProcedures::mknod, Detail.WCC),
          row(ONCE, CHANGE, in -> NameProcedures.remove(in, Removal.FILE), Detail.WCC),
          row(ONCE, CHANGE, in -> NameProcedures.remove(in, Removal.DIRECTORY), Detail.WCC),
          row(ONCE, CHANGE, NameProcedures::rename, Detail.WCC, Detail.WCC),
          row(ONCE, READ, NameProcedures::link, Detail.ATTRIBUTES, Detail.WCC),
          row(QUICK, READ, in -> Listing.decode(in, /* plus= */ false), Detail.ATTRIBUTES),
          row(QUICK, READ, in -> Listing.decode(in, /* plus= */ true), Detail.ATTRIBUTES),
          row(QUICK, READ, in -> VolumeProcedures::fsstat, Detail.ATTRIBUTES),
          row(QUICK, PROBE, in -> VolumeProcedures::fsinfo, Detail.ATTRIBUTES),
          row(QUICK, PROBE, in -> VolumeProcedures::pathconf, Detail.ATTRIBUTES),
          // Writes that were accepted before an export became read-only still deserve their commit.
          row(QUICK, READ, ContentProcedures::commit, Detail.WCC));

  @Override
  public Id id() {
    return new Id(100_003, 3);
  }

  @Override
  public Task decode(RpcCall call, XdrReader arguments) {
    if (call.procedure() == 0) {
      return Task.NOTHING;
    }
    if (call.procedure() < 0 || call.procedure() > PROCEDURES.size()) {
      throw RpcError.procedureUnavailable();
    }
    Procedure procedure = PROCEDURES.get(call.procedure() - 1);
    Bytes encoded = arguments.rest();
    Bytes handle = Arguments.readHandle(arguments);
    Action action = procedure.decoder().apply(arguments);
    return new Task(
        procedure.mode(),
        action.maxResultBytes(),
        (out, mayBlock) -> {
          var request = new Request(call, encoded, resolver, states, mayBlock);
          int start = out.position();
          try {
            out.writeInt(Status.OK.code());
            Refusal.Code status =
                attempt(
                    call, () -> action.run(request, request.open(handle, procedure.use()), out));
            if (status != Status.OK) {
              out.rewind(start);
              writeFailure(procedure, request, out.writeInt(status.code()));
            }
          } catch (WouldBlock e) {
            out.rewind(start);
            throw e;
          }
        });
  }

  private static Procedure row(
      Task.Mode mode, Request.Use use, Function<XdrReader, Action> decoder, Detail... onFailure) {
    return new Procedure(mode, use, decoder, List.of(onFailure));
  }

  private static void writeFailure(Procedure procedure, Request request, XdrWriter out) {
    for (int turn = 0; turn < procedure.onFailure().size(); turn++) {
      if (procedure.onFailure().get(turn) == Detail.WCC) {
        out.writeBoolean(false); // Nothing was read atomically with the refusal.
      }
      request.writeAttributesIfKnown(out, turn);
    }
  }

  private static Refusal.Code attempt(RpcCall call, Runnable procedure) {
    try {
      procedure.run();
      return Status.OK;
    } catch (Refusal e) {
      return e.status();
    } catch (BadHandle e) {
      return Status.BADHANDLE;
    } catch (ExportDenied e) {
      if (e.denial() == DenialReason.CHANNEL || e.denial() == DenialReason.FLAVOR) {
        throw RpcError.tooWeak();
      }
      return Status.ACCES;
    } catch (FsException e) {
      call.noteObstacle(e.obstacle());
      return Status.of(Refusal.errorOf(e));
    }
  }
}
