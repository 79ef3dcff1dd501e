// All of the client but its transports, as one file, for a build that is not CMake's. Compile this, or include it from
// one of your own, with the folder `include` on the include path.

// Windows defines these unless it is told not to.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "src/actor_view.cpp"
#include "src/actors.cpp"
#include "src/batch.cpp"
#include "src/checks.cpp"
#include "src/client.cpp"
#include "src/convert.cpp"
#include "src/design.cpp"
#include "src/designed.cpp"
#include "src/events.gen.cpp"
#include "src/file_posix.cpp"
#include "src/follower.cpp"
#include "src/frames.cpp"
#include "src/journal.cpp"
#include "src/lease.cpp"
#include "src/ledger.cpp"
#include "src/level.cpp"
#include "src/mirror.cpp"
#include "src/mirror_facts.cpp"
#include "src/mirror_play.cpp"
#include "src/mirror_state.cpp"
#include "src/order.cpp"
#include "src/outbox.cpp"
#include "src/pages.cpp"
#include "src/sender.cpp"
#include "src/sender_delivery.cpp"
#include "src/service.cpp"
#include "src/session.cpp"
#include "src/session_errands.cpp"
#include "src/snapshot.cpp"
#include "src/space.cpp"
#include "src/streaming.cpp"
#include "src/tracker.cpp"
#include "src/tracking.cpp"
#include "src/visit.cpp"
#include "src/watcher.cpp"
#include "src/wire.cpp"
#include "src/worker.cpp"

#pragma pop_macro("max")
#pragma pop_macro("min")

// This is last, so that the macros which it brings reach none of the others.
#include "src/file_windows.cpp"
