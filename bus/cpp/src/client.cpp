#include "coppice/client.h"

#include <utility>

#include "session.h"

namespace coppice {

Client::Client(Options options, const std::shared_ptr<Transport>& transport, Callback<> opened)
    : session_(std::make_shared<detail::Session>(std::move(options), transport, std::move(opened))) {}

Client::~Client() = default;

bool Client::Tick(std::chrono::microseconds budget) { return session_->Tick(budget); }

void Client::Start(events::ShardStarted run, Callback<events::Receipt> done) { session_->Start(run, std::move(done)); }

Level Client::Enter(const std::string& level, LevelListener& listener, events::LevelEntered entry) {
  return {session_->Enter(level, listener, std::move(entry)), session_};
}

Result<> Client::Send(const Report& report, Callback<events::Receipt> done) {
  return session_->Send(&report, 1, false, std::move(done));
}

Result<> Client::Send(const std::vector<Report>& reports, Callback<events::Receipt> done) {
  return session_->Send(reports.data(), reports.size(), false, std::move(done));
}

Result<> Client::SendAtomic(const std::vector<Report>& reports, Callback<events::Receipt> done) {
  return session_->Send(reports.data(), reports.size(), true, std::move(done));
}

void Client::Flush(Callback<> done) { session_->Flush(std::move(done)); }

std::size_t Client::BufferedBytes() const { return session_->BufferedBytes(); }

void Client::State(events::StateRequest request, Callback<events::State> done) {
  session_->State(std::move(request), std::move(done));
}

void Client::PushDesign(std::string level, events::Design design, Callback<events::Receipt> done) {
  session_->PushDesign(std::move(level), std::move(design), std::move(done));
}

void Client::Bind(std::string manifest, Callback<events::Receipt> done) {
  events::Event event;
  event.mutable_design_set().manifest = std::move(manifest);
  session_->SendOrTell(std::move(event), std::move(done));
}

Result<> Client::Close(std::chrono::milliseconds patience) { return session_->Close(patience); }

}  // namespace coppice
