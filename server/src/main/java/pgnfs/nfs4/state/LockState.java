package pgnfs.nfs4.state;

/** Stands for one owner's locks on one file. The ranges are in the lock table. */
final class LockState extends State {
  private final Open open;

  LockState(Owner owner, Open open) {
    super(owner, open.file);
    this.open = open;
  }

  @Override
  Open open() {
    return open;
  }
}
