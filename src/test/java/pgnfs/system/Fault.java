package pgnfs.system;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** What {@link FaultRun} does to the system. */
enum Fault {
  KILL_ACTIVE,
  STOP_ACTIVE,
  /** For too short a time to be replaced. */
  PAUSE_ACTIVE,
  PAUSE_ACTIVE_UNTIL_REPLACED,
  CRASH_DATABASE,
  RESTART_DATABASE,
  PAUSE_DATABASE,
  CRASH_REPLICA,
  PROMOTE_REPLICA,
  KILL_ACTIVE_AND_DATABASE,
  CUT_DATABASE_LINKS,
  /** The active process alone loses the database, and both sides are told. */
  DISCONNECT_ACTIVE,
  /** The same, and neither side is told. */
  PARTITION_ACTIVE,
  CUT_CLIENT_LINKS;

  /** Returns every kind equally often, in an order that the seed decides. */
  static List<Fault> deal(long seed, int count) {
    var dice = new Random(seed);
    List<Fault> dealt = new ArrayList<>();
    while (dealt.size() < count) {
      List<Fault> deck = new ArrayList<>(List.of(values()));
      Collections.shuffle(deck, dice);
      dealt.addAll(deck);
    }
    return dealt.subList(0, count);
  }
}
