#include "outbox.h"

#include <utility>

namespace coppice::detail {
namespace {

/// How much larger than twice its calls the file may grow.
constexpr std::uint64_t kSlackBytes = std::uint64_t{1} << 20U;

Result<std::string> ReadWhole(const std::string& path) {
  const Result<File> file = File::Open(path);
  if (!file) {
    return file.error();
  }
  const Result<std::uint64_t> size = file->Size();
  if (!size) {
    return size.error();
  }
  return file->Read(0, *size);
}

Result<OutboxContents> ContentsOf(const Result<std::string>& bytes, const std::string& path) {
  if (!bytes) {
    return bytes.error();
  }
  return OutboxContents::Parse(*bytes, path);
}

Error WithRemedy(Error error, const char* remedy) {
  error.message += remedy;
  return error;
}

}  // namespace

Result<OutboxContents> Outbox::Open(const std::string& folder, const std::string& owner) {
  folder_ = folder;
  const Result<> made = MakeFolder(folder);
  Result<File> lock = made ? File::Open(folder + "/lock") : made.error();
  if (!lock) {
    return WithRemedy(lock.error(), "; name a folder that can be written as the outbox");
  }
  const Result<> locked = lock->Lock();
  if (!locked) {
    return WithRemedy(locked.error(), "; give each client an outbox of its own");
  }
  lock_ = std::move(*lock);

  Result<OutboxContents> contents = Recover();
  if (!contents) {
    return contents;
  }
  if (!contents->calls.empty() && contents->owner != owner) {
    return Error(codes::kOutboxFailed,
                 Path() + " holds events of " + contents->owner + "; open it as that one, or name another outbox");
  }
  contents->owner = owner;
  const Result<> replaced = Replace(*contents, 0);
  if (!replaced) {
    return replaced.error();
  }
  for (const std::string& call : contents->calls) {
    held_.push_back(Frame::kHeadBytes + call.size());
    held_bytes_ += held_.back();
  }
  return contents;
}

// A draft without a switch frame was cut short, and the file still has all that it does.
Result<OutboxContents> Outbox::Recover() {
  const Result<std::string> draft_bytes = ReadWhole(DraftPath());
  if (!draft_bytes) {
    return draft_bytes.error();
  }
  const Result<OutboxContents> draft = ContentsOf(draft_bytes, DraftPath());
  if (draft && draft->has_switch) {
    const Result<> renamed = RenameOver(folder_, DraftPath(), Path());
    if (!renamed) {
      return renamed.error();
    }
  }
  return ContentsOf(ReadWhole(Path()), Path());
}

Result<> Outbox::Add(std::string_view call) {
  const std::lock_guard lock(mutex_);
  const Frame frame{Frame::Kind::kCall, 0, call};
  Result<> written = Append(frame);
  if (written) {
    held_.push_back(frame.Size());
    held_bytes_ += frame.Size();
  }
  return written;
}

Result<> Outbox::Begin(std::size_t calls, std::string_view head) {
  std::unique_lock lock(mutex_);
  const Result<> written = Append({Frame::Kind::kBegin, calls, head});
  lock.unlock();
  return written ? file_.Sync() : written;
}

void Outbox::Finish(std::size_t calls, std::string_view note) {
  std::unique_lock lock(mutex_);
  Result<> outcome = Append({Frame::Kind::kFinish, calls, note});
  for (std::size_t i = 0; outcome && i < calls; ++i) {
    held_bytes_ -= held_.front();
    held_.pop_front();
  }
  const std::uint64_t size = size_;
  const bool is_mostly_finished = size > 2 * held_bytes_ + kSlackBytes;
  lock.unlock();

  if (outcome && is_mostly_finished) {
    outcome = Compact(size);
  }
  if (!outcome) {
    Halt(outcome.error());
  }
}

bool Outbox::IsEmpty() {
  const std::lock_guard lock(mutex_);
  return held_.empty();
}

void Outbox::Halt(const Error& cause) {
  const std::lock_guard lock(mutex_);
  if (!halted_) {
    halted_ = Error(codes::kOutboxFailed,
                    "the outbox has halted, and keeps its events for the next client to open it: " + cause.message);
  }
}

Result<> Outbox::Close() {
  Halt({codes::kClosed, "it is closed"});
  Result<> synced = IsEmpty() ? Result<>() : file_.Sync();
  file_ = File();
  lock_ = File();
  return synced;
}

Result<> Outbox::Compact(std::uint64_t size) {
  const Result<OutboxContents> contents = ContentsOf(file_.Read(0, size), Path());
  if (!contents) {
    return contents.error();
  }
  return Replace(*contents, size);
}

Result<> Outbox::Replace(const OutboxContents& contents, std::uint64_t covered) {
  Result<File> draft = File::Open(DraftPath());
  if (!draft) {
    return draft.error();
  }
  const std::string bytes = contents.Encode();
  Result<> outcome = draft->Empty();
  outcome = outcome ? draft->Write(0, bytes) : outcome;
  outcome = outcome ? draft->Sync() : outcome;
  if (outcome) {
    const std::lock_guard lock(mutex_);
    outcome = SwitchTo(*draft, bytes.size(), covered);
  }
  // That is the old file by now, and Windows replaces none that is open.
  *draft = File();
  return outcome ? RenameOver(folder_, DraftPath(), Path()) : outcome;
}

Result<> Outbox::SwitchTo(File& draft, std::uint64_t draft_size, std::uint64_t covered) {
  Result<std::string> tail = file_.Read(covered, size_ - covered);
  if (!tail) {
    return tail.error();
  }
  Frame{Frame::Kind::kSwitch, 0, {}}.AppendTo(*tail);
  Result<> written = draft.Write(draft_size, *tail);
  if (written) {
    std::swap(file_, draft);
    size_ = draft_size + tail->size();
  }
  return written;
}

// The next frame goes over whatever a failed one has left.
Result<> Outbox::Append(const Frame& frame) {
  if (halted_) {
    return *halted_;
  }
  scratch_.clear();
  frame.AppendTo(scratch_);
  Result<> written = file_.Write(size_, scratch_);
  if (written) {
    size_ += frame.Size();
  }
  return written;
}

}  // namespace coppice::detail
