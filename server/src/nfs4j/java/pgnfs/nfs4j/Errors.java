package pgnfs.nfs4j;

import java.io.IOException;
import org.dcache.nfs.nfsstat;
import org.dcache.nfs.status.AccessException;
import org.dcache.nfs.status.BadHandleException;
import org.dcache.nfs.status.ServerFaultException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.access.ExportDenied;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.Unavailable;
import pgnfs.handle.BadHandle;
import pgnfs.nfs4.state.Status;
import pgnfs.state.Refusal;

/** The one place where storage's failures become nfs4j's. */
final class Errors {
  private static final Logger LOG = LoggerFactory.getLogger(Errors.class);

  /** A use of storage. */
  interface Step<T> {
    T run() throws IOException;
  }

  private Errors() {}

  static <T> T translating(Step<T> step) throws IOException {
    try {
      return step.run();
    } catch (FsException e) {
      nfsstat.throwIfNeeded(statusOf(Refusal.errorOf(e)).code());
      throw new ServerFaultException();
    } catch (BadHandle e) {
      throw new BadHandleException();
    } catch (ExportDenied e) {
      throw new AccessException();
    } catch (Unavailable e) {
      throw new Call.Abandoned(e);
    } catch (RuntimeException e) {
      LOG.error("A call failed unexpectedly.", e);
      throw new ServerFaultException();
    }
  }

  /** nfs4j has one exception for a number in both versions, which agree on all but these. */
  private static Refusal.Code statusOf(FsError error) {
    // NFSv3 has no BADNAME, and nfs4j refuses such a name itself in NFSv4. Only NFSv3 has guards.
    return error == FsError.BAD_NAME || error == FsError.GUARD_FAILED
        ? pgnfs.nfs3.Status.of(error)
        : Status.of(error);
  }
}
