package pgnfs.observe;

import pgnfs.volume.ActiveStorage;

/** What a process has while it holds the server name, for the given incarnation of that name. */
record Serving(ActiveStorage storage, ObservedService service, int incarnation) {}
