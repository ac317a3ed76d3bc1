package pgnfs.nfs3;

import static pgnfs.rpc.Task.Mode.ONCE;
import static pgnfs.rpc.Task.Mode.QUICK;

import java.util.List;
import java.util.function.Function;
import pgnfs.access.ExportDenied;
import pgnfs.access.Resolver;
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
    CHANGE
  }

  /**
   * A row of the table.
   *
   * @param onFailure one detail for each handle among the arguments, in their order
   */
  private record Procedure(
      Task.Mode mode, Function<XdrReader, Action> decoder, List<Detail> onFailure) {}

  /** Procedure N is in row N, counted from 1, and is defined in RFC 1813 3.3.N. */
  private static final List<Procedure> PROCEDURES =
      List.of(
          row(QUICK, AttributeProcedures::getattr),
          row(ONCE, AttributeProcedures::setattr, Detail.CHANGE),
          row(QUICK, NameProcedures::lookup, Detail.ATTRIBUTES),
          row(QUICK, AttributeProcedures::access, Detail.ATTRIBUTES),
          row(QUICK, ContentProcedures::readlink, Detail.ATTRIBUTES),
          row(QUICK, ContentProcedures::read, Detail.ATTRIBUTES),
          // Run twice, a WRITE could land on top of a later one.
          row(ONCE, ContentProcedures::write, Detail.CHANGE),
          row(ONCE, CreationProcedures::create, Detail.CHANGE),
          row(ONCE, CreationProcedures::mkdir, Detail.CHANGE),
          row(ONCE, CreationProcedures::symlink, Detail.CHANGE),
          row(ONCE, CreationProcedures::mknod, Detail.CHANGE),
          row(ONCE, in -> NameProcedures.remove(in, Removal.FILE), Detail.CHANGE),
          row(ONCE, in -> NameProcedures.remove(in, Removal.DIRECTORY), Detail.CHANGE),
          row(ONCE, NameProcedures::rename, Detail.CHANGE, Detail.CHANGE),
          row(ONCE, NameProcedures::link, Detail.ATTRIBUTES, Detail.CHANGE),
          row(QUICK, in -> Listing.decode(in, /* plus= */ false), Detail.ATTRIBUTES),
          row(QUICK, in -> Listing.decode(in, /* plus= */ true), Detail.ATTRIBUTES),
          row(QUICK, VolumeProcedures::fsstat, Detail.ATTRIBUTES),
          row(QUICK, VolumeProcedures::fsinfo, Detail.ATTRIBUTES),
          row(QUICK, VolumeProcedures::pathconf, Detail.ATTRIBUTES),
          row(QUICK, ContentProcedures::commit, Detail.CHANGE));

  @Override
  public int number() {
    return 100_003;
  }

  @Override
  public int version() {
    return 3;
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
    Action action = procedure.decoder().apply(arguments);
    return new Task(
        procedure.mode(),
        action.maxResultBytes(),
        (out, mayBlock) -> {
          var request = new Request(call, resolver, states, mayBlock);
          int start = out.position();
          try {
            answer(procedure, action, request, out);
          } catch (WouldBlock e) {
            out.rewind(start);
            throw e;
          }
        });
  }

  private static Procedure row(
      Task.Mode mode, Function<XdrReader, Action> decoder, Detail... onFailure) {
    return new Procedure(mode, decoder, List.of(onFailure));
  }

  private static void answer(Procedure procedure, Action action, Request request, XdrWriter out) {
    int start = out.position();
    Refusal.Code status = attempt(action, request, out.writeInt(Status.OK.code()));
    if (status == Status.OK) {
      return;
    }
    out.rewind(start);
    out.writeInt(status.code());
    for (int turn = 0; turn < procedure.onFailure().size(); turn++) {
      if (procedure.onFailure().get(turn) == Detail.CHANGE) {
        out.writeBoolean(false); // Nothing was read atomically with the refusal.
      }
      request.writeAttributesIfKnown(out, turn);
    }
  }

  private static Refusal.Code attempt(Action action, Request request, XdrWriter out) {
    try {
      action.run(request, out);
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
      return Status.of(Refusal.errorOf(e));
    }
  }
}
