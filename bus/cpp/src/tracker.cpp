#include "coppice/tracker.h"

#include <utility>

#include "session.h"

namespace coppice {
namespace {

Error TracksNothing() {
  return {codes::kClosed, "the tracker tracks nothing; get one from a level that the shard is in"};
}

}  // namespace

Tracker::Tracker(std::shared_ptr<detail::Tracking> tracking, std::weak_ptr<detail::Session> session)
    : tracking_(std::move(tracking)), session_(std::move(session)) {}

Tracker& Tracker::operator=(Tracker other) noexcept {
  tracking_.swap(other.tracking_);
  session_.swap(other.session_);
  return *this;
}

Tracker::~Tracker() {
  if (tracking_) {
    tracking_->Untrack();
  }
}

bool Tracker::IsActive() const { return tracking_ && tracking_->IsActive(); }

Report Tracker::Removed(std::size_t index) { return tracking_ ? tracking_->Removed(index) : Report(TracksNothing()); }

Report Tracker::Changed(std::size_t index, InstanceChange change) {
  return tracking_ ? tracking_->Changed(index, std::move(change)) : Report(TracksNothing());
}

Report Tracker::Added(Instance instance, const std::string& uid) {
  return tracking_ ? tracking_->Added(std::move(instance), uid) : Report(TracksNothing());
}

Report Tracker::Cleared() { return tracking_ ? tracking_->Cleared() : Report(TracksNothing()); }

void Tracker::Sync(std::vector<Instance> contents, Callback<events::Receipt> done) {
  const std::shared_ptr<detail::Session> session = session_.lock();
  if (session) {
    session->Sync(tracking_ ? tracking_->BeginSync(std::move(contents)) : TracksNothing(), std::move(done));
  } else if (done) {
    // Without a client there is no Tick to wait for.
    done(TracksNothing());
  }
}

std::optional<events::InstanceKey> Tracker::Key(std::size_t index) const {
  return tracking_ ? tracking_->KeyAt(index) : std::nullopt;
}

std::optional<std::size_t> Tracker::Index(const events::InstanceKey& key) const {
  return tracking_ ? tracking_->IndexOf(key) : std::nullopt;
}

}  // namespace coppice
