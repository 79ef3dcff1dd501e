#include <random>

#include "coppice/events.h"
#include "harness.h"

namespace coppice::testing {
namespace {

events::Event RichEvent() {
  events::Event event;
  event.level = "Forest";
  event.play_time = 0;
  event.seq = std::uint64_t{1} << 63U;
  events::InstanceChanged& changed = event.mutable_instance_changed();
  changed.at = {1.5, -2, 3};
  changed.id = -7;
  changed.custom = std::vector<float>(100, 0.25F);
  changed.as_designed = {events::InstancePart::scale, events::InstancePart::to};
  changed.values = {{"wood", 3}, {"owner", "p7"}, {"burnt", false}, {"gone", {}}};
  changed.add = {{"hits", 0}};
  return event;
}

TEST(AMessageHasTheBytesThatProtobufGivesIt) {
  detail::ReadRequest request;
  request.after = 300;
  request.levels = {"A"};
  request.wait = 2;
  request.session = 0;
  using std::string_literals::operator""s;
  EXPECT(events::Encode(request) == "\x08\xAC\x02\x12\x01\x41\x19\0\0\0\0\0\0\0\x40\xB8\x09\0"s);
}

TEST(EveryKindOfFieldComesBack) {
  const events::Event sent = RichEvent();
  const std::optional<events::Event> got = events::Decode<events::Event>(events::Encode(sent));
  EXPECT(got && got->level == "Forest" && got->play_time == 0.0 && !got->real_time && got->seq == sent.seq);
  EXPECT(got->instance_removed() == nullptr);
  const events::InstanceChanged& changed = *got->instance_changed();
  EXPECT(changed.at == sent.instance_changed()->at && changed.id == -7);
  EXPECT(changed.custom == sent.instance_changed()->custom);
  EXPECT(changed.as_designed == sent.instance_changed()->as_designed);
  EXPECT(changed.values == sent.instance_changed()->values && changed.add == sent.instance_changed()->add);
}

TEST(ACopyOfAMessageSharesNothing) {
  events::Event original = RichEvent();
  original.changes_only.emplace().levels = {"Moor"};
  const events::Event copy = original;
  original.mutable_instance_changed().id = 1;
  original.changes_only->levels.clear();
  EXPECT(copy.instance_changed()->id == -7 && copy.changes_only->levels.size() == 1);
}

TEST(UnknownFieldsAndEventsArePassedOver) {
  std::string bytes;
  detail::Writer out(bytes);
  out.Always(9000, 7);
  out.Always(9001, 1.5);
  out.Always(9002, 1.5F);
  out.Always(9003, RichEvent());
  out.Always(1, std::string("Moor"));
  const std::optional<events::Event> event = events::Decode<events::Event>(bytes);
  EXPECT(event && event->level == "Moor" && event->body_case() == events::Event::BodyCase::not_set);
}

TEST(AMessageThatIsCutShortIsRefused) {
  events::Batch batch;
  batch.events.push_back(RichEvent());
  const std::string bytes = events::Encode(batch);
  for (std::size_t size = 1; size < bytes.size(); ++size) {
    EXPECT(!events::Decode<events::Batch>(bytes.substr(0, size)));
  }
}

TEST(DamagedBytesGiveAMessageThatEncodesAgainOrNothing) {
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string bytes = events::Encode(RichEvent());
    for (int hit = 0; hit < 4; ++hit) {
      bytes[random() % bytes.size()] = static_cast<char>(random());
    }
    const std::optional<events::Event> event = events::Decode<events::Event>(bytes);
    refused += event ? 0 : 1;
    EXPECT(!event || events::Decode<events::Event>(events::Encode(*event)));
  }
  EXPECT(refused > 0);
}

TEST(NestingIsBounded) {
  const auto nested = [](int depth) {
    events::TagQuery root;
    events::TagQuery* innermost = &root;
    for (int i = 0; i < depth; ++i) {
      innermost = &innermost->any.emplace_back();
    }
    return events::Encode(root);
  };
  EXPECT(events::Decode<events::TagQuery>(nested(64)));
  EXPECT(!events::Decode<events::TagQuery>(nested(200)));
}

}  // namespace
}  // namespace coppice::testing
