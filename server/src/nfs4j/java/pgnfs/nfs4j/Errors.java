package pgnfs.nfs4j;

import java.io.IOException;
import org.dcache.nfs.ChimeraNFSException;
import org.dcache.nfs.status.AccessException;
import org.dcache.nfs.status.AttrNotSuppException;
import org.dcache.nfs.status.BadHandleException;
import org.dcache.nfs.status.DelayException;
import org.dcache.nfs.status.ExistException;
import org.dcache.nfs.status.FBigException;
import org.dcache.nfs.status.InvalException;
import org.dcache.nfs.status.IsDirException;
import org.dcache.nfs.status.MLinkException;
import org.dcache.nfs.status.NameTooLongException;
import org.dcache.nfs.status.NfsIoException;
import org.dcache.nfs.status.NoEntException;
import org.dcache.nfs.status.NoSpcException;
import org.dcache.nfs.status.NoXattrException;
import org.dcache.nfs.status.NotDirException;
import org.dcache.nfs.status.NotEmptyException;
import org.dcache.nfs.status.NotSyncException;
import org.dcache.nfs.status.PermException;
import org.dcache.nfs.status.RoFsException;
import org.dcache.nfs.status.ServerFaultException;
import org.dcache.nfs.status.StaleException;
import org.dcache.nfs.status.XattrTooBigException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.access.ExportDenied;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.Unavailable;
import pgnfs.handle.BadHandle;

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
      if (e.error() == FsError.IO) {
        LOG.error("A call failed in storage.", e);
      }
      throw of(e.error());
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

  private static ChimeraNFSException of(FsError error) {
    return switch (error) {
      case NOT_PERMITTED -> new PermException();
      // NFSv3 has no BADNAME, and nfs4j refuses such a name itself in NFSv4.
      case ACCESS_DENIED, BAD_NAME -> new AccessException();
      case NOT_FOUND -> new NoEntException();
      case EXISTS -> new ExistException();
      case NOT_DIRECTORY -> new NotDirException();
      case IS_DIRECTORY -> new IsDirException();
      case NOT_EMPTY -> new NotEmptyException();
      case INVALID -> new InvalException();
      case NAME_TOO_LONG -> new NameTooLongException();
      case TOO_MANY_LINKS -> new MLinkException();
      case FILE_TOO_BIG -> new FBigException();
      case READ_ONLY -> new RoFsException();
      case BUSY -> new DelayException();
      case NO_SPACE -> new NoSpcException();
      case NOT_SUPPORTED -> new AttrNotSuppException();
      case NO_XATTR -> new NoXattrException();
      case XATTR_TOO_BIG -> new XattrTooBigException();
      case STALE -> new StaleException();
      case GUARD_FAILED -> new NotSyncException();
      case IO -> new NfsIoException();
    };
  }
}
