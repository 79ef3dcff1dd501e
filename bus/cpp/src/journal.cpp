#include "journal.h"

#include <utility>

namespace coppice::detail {
namespace {

/// The outbox's note, as a protobuf message.
struct Note {
  enum FieldNumber : std::uint32_t { kSession = 1, kDesign = 2, kSuccessors = 3 };

  void WriteTo(Writer& out) const {
    out.Field(kSession, fences.session);
    out.Field(kDesign, fences.design);
    out.Field(kSuccessors, successors);
  }

  void ReadFrom(Reader& in) {
    while (in.Next()) {
      if (in.Number() == kSession) {
        in.Field(fences.session);
      } else if (in.Number() == kDesign) {
        in.Field(fences.design);
      } else if (in.Number() == kSuccessors) {
        in.Field(successors);
      } else {
        in.Skip();
      }
    }
  }

  Fences fences;
  /// Each epoch is followed by its successor.
  std::vector<std::uint64_t> successors;
};

/// A stored call is a Batch that has only what is known when the call is made. This is what precedes its events.
std::string StoredHead(std::uint64_t epoch, bool is_atomic) {
  events::Batch head;
  head.epoch = epoch;
  head.atomic = is_atomic;
  return events::Encode(head);
}

std::optional<Call> RestoreCall(const std::string& stored) {
  const std::optional<events::Batch> batch = events::Decode<events::Batch>(stored);
  if (!batch || !batch->epoch) {
    return std::nullopt;
  }
  Call call;
  for (const events::Event& event : batch->events) {
    const Result<> added = call.Add(event);
    if (!added) {
      return std::nullopt;
    }
  }
  call.kind.epoch = *batch->epoch;
  call.kind.is_atomic = batch->atomic;
  // The very bytes go out again, with any fields that this version doesn't know.
  call.bytes = stored.substr(StoredHead(*batch->epoch, batch->atomic).size());
  return call;
}

std::optional<Leftovers> Requeue(const OutboxContents& contents) {
  const std::optional<Note> note = events::Decode<Note>(contents.note);
  std::optional<events::Batch> head = events::Decode<events::Batch>(contents.head);
  if (!note || !head) {
    return std::nullopt;
  }
  Leftovers left;
  left.fences = note->fences;
  for (std::size_t i = 0; i + 1 < note->successors.size(); i += 2) {
    left.successors[note->successors[i]] = note->successors[i + 1];
  }
  for (std::size_t i = 0; i < contents.calls.size(); ++i) {
    std::optional<Call> call = RestoreCall(contents.calls[i]);
    if (!call) {
      return std::nullopt;
    }
    // The calls that were sent together stay so, and no other joins them.
    const bool joins = i > 0 && (i < contents.sent || (i != contents.sent && left.batches.back().Takes(*call)));
    if (!joins) {
      left.batches.emplace_back().kind = call->kind;
    }
    left.batches.back().Add(*call);
  }
  if (contents.sent > 0) {
    left.batches.front().sent_head = std::move(head);
  }
  return left;
}

}  // namespace

Result<Leftovers> Journal::Open(const std::string& folder, const std::string& owner) {
  auto outbox = std::make_unique<Outbox>();
  const Result<OutboxContents> contents = outbox->Open(folder, owner);
  if (!contents) {
    return contents.error();
  }
  std::optional<Leftovers> left = Requeue(*contents);
  if (!left) {
    return Error(
        codes::kOutboxFailed,
        "the outbox " + folder + " holds events that this version can't read; open it with the one that wrote it");
  }
  outbox_ = std::move(outbox);
  successors_ = left->successors;
  return std::move(*left);
}

Result<> Journal::Add(const Call& call, std::uint64_t epoch) {
  return outbox_ ? outbox_->Add(StoredHead(epoch, call.kind.is_atomic) + call.bytes) : Result<>();
}

Result<> Journal::Begin(std::size_t calls, const std::string& head) {
  return outbox_ ? outbox_->Begin(calls, head) : Result<>();
}

void Journal::Finish(std::size_t calls, const Fences& fences) {
  if (!outbox_) {
    return;
  }
  Note note{fences, {}};
  for (const auto& [from, to] : successors_) {
    note.successors.insert(note.successors.end(), {from, to});
  }
  outbox_->Finish(calls, events::Encode(note));
  if (outbox_->IsEmpty()) {
    successors_.clear();
  }
}

void Journal::Halt(const Error& cause) {
  if (outbox_) {
    outbox_->Halt(cause);
  }
}

Result<> Journal::Close() {
  const std::unique_ptr<Outbox> outbox = std::move(outbox_);
  return outbox ? outbox->Close() : Result<>();
}

}  // namespace coppice::detail
