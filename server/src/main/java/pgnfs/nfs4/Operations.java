package pgnfs.nfs4;

import static pgnfs.nfs4.Operation.BIND_CONN_TO_SESSION;
import static pgnfs.nfs4.Operation.DELEGRETURN;
import static pgnfs.nfs4.Operation.SAVEFH;
import static pgnfs.nfs4.Operation.SEQUENCE;
import static pgnfs.nfs4.Operation.SETATTR;
import static pgnfs.nfs4.Operation.Trait.CURRENT;
import static pgnfs.nfs4.Operation.Trait.NEGOTIATES;
import static pgnfs.nfs4.Operation.Trait.ONCE;
import static pgnfs.nfs4.Operation.Trait.ONLY_40;
import static pgnfs.nfs4.Operation.Trait.RECORDED;
import static pgnfs.nfs4.Operation.Trait.SAVED;
import static pgnfs.nfs4.Operation.Trait.SESSIONLESS;
import static pgnfs.nfs4.Operation.Trait.STATELESS;
import static pgnfs.nfs4.Operation.Trait.WRITES;

import com.google.common.collect.Sets;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgnfs.nfs4.state.Status;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrReader;

/**
 * The table of operations. Operation N is defined in section 18.(N - 2) of RFC 8881 up to 39, and
 * in the section noted from there on. One that is not listed concerns the optional parts of
 * delegations, pNFS, named attributes or copying between servers, and is answered with NOTSUPP.
 */
final class Operations {
  /** Reads an operation's arguments. */
  interface Decoder {
    Action decode(XdrReader in, int minorVersion);
  }

  record Row(Operation operation, Decoder decoder) {}

  private static final Row ILLEGAL = refused(Operation.ILLEGAL, Status.OP_ILLEGAL);

  private static final int FIRST = 3;

  /** The last operation of each minor version. */
  private static final List<Integer> LAST = List.of(39, 58, 75);

  private static final Map<Integer, Row> TABLE =
      Stream.of(
              row(3, AttributeOperations::access, CURRENT, STATELESS),
              row(4, OpenStateOperations::close, CURRENT),
              row(5, ContentOperations::commit, CURRENT),
              row(6, NameOperations::create, CURRENT, WRITES, ONCE, RECORDED),
              row(DELEGRETURN, OpenStateOperations::delegationReturn, CURRENT),
              row(9, AttributeOperations::get, CURRENT, STATELESS),
              row(10, HandleOperations::get, CURRENT, STATELESS),
              row(11, NameOperations::link, CURRENT, SAVED, WRITES, ONCE, RECORDED),
              row(12, LockOperations::lock, CURRENT),
              row(13, LockOperations::test, CURRENT),
              row(14, LockOperations::unlock, CURRENT),
              row(15, HandleOperations::lookup, CURRENT, NEGOTIATES),
              row(16, HandleOperations::lookupParent, CURRENT, NEGOTIATES),
              row(17, AttributeOperations::verifyDifferent, CURRENT),
              row(18, OpenOperation::decode, CURRENT, NEGOTIATES),
              row(20, OpenStateOperations::confirm, CURRENT, ONLY_40),
              row(21, OpenStateOperations::downgrade, CURRENT),
              row(22, HandleOperations::put, NEGOTIATES, STATELESS),
              row(23, HandleOperations::putRoot, NEGOTIATES), // The public handle is the root's.
              row(24, HandleOperations::putRoot, NEGOTIATES),
              row(25, ContentOperations::read, CURRENT),
              row(26, Listing::decode, CURRENT),
              row(27, ContentOperations::readLink, CURRENT),
              row(28, NameOperations::remove, CURRENT, WRITES, ONCE, RECORDED),
              row(29, NameOperations::rename, CURRENT, SAVED, WRITES, ONCE, RECORDED),
              row(30, ClientOperations::renew, ONLY_40),
              row(31, HandleOperations::restore, NEGOTIATES, STATELESS),
              row(SAVEFH, HandleOperations::save, CURRENT, NEGOTIATES, STATELESS),
              row(33, SecurityOperations::ofName, CURRENT, NEGOTIATES),
              row(SETATTR, AttributeOperations::set, CURRENT, WRITES, ONCE),
              row(35, ClientOperations::setClientId, ONLY_40, ONCE),
              row(36, ClientOperations::confirmClientId, ONLY_40),
              row(37, AttributeOperations::verifySame, CURRENT),
              row(38, ContentOperations::write, CURRENT, WRITES, ONCE),
              row(39, LockOperations::releaseOwner, ONLY_40),
              row(40, SessionOperations::controlBackChannel), // RFC 8881 18.33
              row(BIND_CONN_TO_SESSION, SessionOperations::bind, SESSIONLESS), // 18.34
              row(42, ClientOperations::exchangeId, SESSIONLESS), // 18.35
              row(43, SessionOperations::create, SESSIONLESS), // 18.36
              row(44, SessionOperations::destroy, SESSIONLESS), // 18.37
              row(45, OpenStateOperations::free), // 18.38
              row(52, SecurityOperations::ofHandle, CURRENT, NEGOTIATES), // 18.45
              row(SEQUENCE, SessionOperations::sequence), // 18.46
              row(55, OpenStateOperations::test), // 18.48
              row(57, ClientOperations::destroy, SESSIONLESS), // 18.50
              row(58, ClientOperations::completeReclaim), // 18.51
              row(59, RangeOperations::allocate, CURRENT, WRITES), // RFC 7862 15.1
              row(60, RangeOperations::copy, CURRENT, SAVED, WRITES), // 15.2
              row(62, RangeOperations::deallocate, CURRENT, WRITES), // 15.4
              row(69, RangeOperations::seek, CURRENT), // 15.11
              row(71, RangeOperations::cloneRange, CURRENT, SAVED, WRITES), // 15.13
              row(72, XattrOperations::get, CURRENT), // RFC 8276 8.4.1
              row(73, XattrOperations::set, CURRENT, WRITES), // 8.4.2
              row(74, XattrOperations::list, CURRENT), // 8.4.3
              row(75, XattrOperations::remove, CURRENT, WRITES)) // 8.4.4
          .collect(Collectors.toUnmodifiableMap(row -> row.operation().code(), row -> row));

  private Operations() {}

  static boolean isKnown(int minorVersion) {
    return minorVersion >= 0 && minorVersion < LAST.size();
  }

  static Row find(int code, int minorVersion) {
    if (code < FIRST || code > LAST.get(minorVersion)) {
      return ILLEGAL;
    }
    Row row = TABLE.get(code);
    return row != null && (minorVersion == 0 || !row.operation().has(ONLY_40))
        ? row
        : refused(code, Status.NOTSUPP);
  }

  private static Row refused(int code, Status status) {
    return row(
        code,
        (in, minorVersion) -> {
          throw new Refusal(status);
        });
  }

  private static Row row(int code, Decoder decoder, Operation.Trait... traits) {
    return new Row(new Operation(code, Sets.immutableEnumSet(List.of(traits))), decoder);
  }

  private static Row row(int code, Function<XdrReader, Action> decoder, Operation.Trait... traits) {
    return row(code, (in, minorVersion) -> decoder.apply(in), traits);
  }
}
