#include "../src/outbox.h"

#include <atomic>
#include <filesystem>
#include <fstream>
#include <thread>

#include "harness.h"

namespace coppice::testing {
namespace {

using Calls = std::deque<std::string>;

/// Leaves an outbox as a crash would: "one" is finished, "two" was sent, and "three" was not.
std::string CrashedOutbox() {
  std::string folder = NewFolder() + "/deep/box";
  detail::Outbox outbox;
  EXPECT(outbox.Open(folder, "eu-1"));
  EXPECT(outbox.Add("one") && outbox.Add("two") && outbox.Begin(1, "first head"));
  outbox.Finish(1, "note");
  EXPECT(outbox.Begin(1, "second head") && outbox.Add("three"));
  return folder;
}

Result<detail::OutboxContents> Reopened(const std::string& folder, const std::string& owner = "eu-1") {
  return detail::Outbox().Open(folder, owner);
}

TEST(AnOutboxKeepsWhatHasNoAnswerThroughCrashes) {
  const std::string folder = CrashedOutbox();
  for (int crash = 0; crash < 2; ++crash) {
    const Result<detail::OutboxContents> left = Reopened(folder);
    EXPECT(left && left->calls == Calls{"two", "three"});
    EXPECT(left->sent == 1 && left->head == "second head" && left->note == "note");
  }
}

TEST(ATornEndIsDropped) {
  const std::string folder = CrashedOutbox();
  std::filesystem::resize_file(folder + "/events", std::filesystem::file_size(folder + "/events") - 2);
  const Result<detail::OutboxContents> left = Reopened(folder);
  EXPECT(left && left->calls == Calls{"two"});
}

TEST(DamageBeforeARequestThatWasSentIsRefused) {
  const std::string folder = CrashedOutbox();
  std::fstream(folder + "/events", std::ios::in | std::ios::out | std::ios::binary).seekp(40).put('!');
  const Result<detail::OutboxContents> left = Reopened(folder);
  EXPECT(!left && Mentions(left.error().message, "is damaged"));
}

TEST(AnOutboxIsOneClientsAndOneShards) {
  const std::string folder = CrashedOutbox();
  EXPECT(Mentions(Reopened(folder, "eu-2").error().message, "holds events of eu-1"));
  detail::Outbox holder;
  EXPECT(holder.Open(folder, "eu-1"));
  EXPECT(Mentions(Reopened(folder).error().message, "an outbox of its own"));
  EXPECT(holder.Close() && Reopened(folder));
}

TEST(ADraftCountsOnlyOnceItHasItsSwitch) {
  for (const bool has_switch : {false, true}) {
    const std::string folder = CrashedOutbox();
    detail::OutboxContents draft;
    draft.owner = "eu-1";
    draft.calls = {"four"};
    std::string bytes = draft.Encode();
    if (has_switch) {
      detail::Frame{detail::Frame::Kind::kSwitch, 0, {}}.AppendTo(bytes);
    }
    std::ofstream(folder + "/events.part", std::ios::binary) << bytes;
    EXPECT(Reopened(folder)->calls == (has_switch ? Calls{"four"} : Calls{"two", "three"}));
  }
}

TEST(CallsThatAreAddedWhileTheFileIsReplacedStay) {
  const std::string folder = NewFolder();
  detail::Outbox outbox;
  EXPECT(outbox.Open(folder, "eu-1") && outbox.Add(std::string(std::size_t{2} << 20U, 'x')));
  std::atomic<bool> is_replaced = false;
  std::thread sender([&] {
    outbox.Finish(1, "");
    is_replaced = true;
  });
  Calls added;
  while (added.size() < 10 || (!is_replaced && added.size() < 20'000)) {
    added.push_back(std::to_string(added.size()));
    EXPECT(outbox.Add(added.back()));
  }
  sender.join();
  EXPECT(outbox.Close() && std::filesystem::file_size(folder + "/events") < (1U << 20U));
  EXPECT(Reopened(folder)->calls == added);
}

TEST(AHaltedOutboxStaysAsItIs) {
  const std::string folder = CrashedOutbox();
  detail::Outbox outbox;
  EXPECT(outbox.Open(folder, "eu-1"));
  outbox.Halt({codes::kClosed, "the line broke"});
  outbox.Finish(2, "");
  EXPECT(Mentions(outbox.Add("four").error().message, "the line broke"));
  EXPECT(outbox.Close() && Reopened(folder)->calls == Calls{"two", "three"});
}

}  // namespace
}  // namespace coppice::testing
