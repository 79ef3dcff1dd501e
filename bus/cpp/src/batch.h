#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "coppice/events.h"
#include "mailbox.h"
#include "traits.h"

namespace coppice::detail {

/// Leaves room for a batch's other fields.
inline constexpr std::size_t kMaxBodyBytes = limits::kMaxBatchBytes - limits::kMaxNameBytes - 256;

/// What the events of one batch have in common.
struct BatchKind {
  Verb verb = Verb::kAppend;
  std::uint64_t epoch = 0;
  /// The events only say where the shard is, which holds in any epoch.
  bool is_presence = true;
  /// A pinned manifest must not refuse them: they bind another, start or leave.
  bool is_for_any_build = false;
  /// The batch is of one call, so that no other call's event can refuse it.
  bool is_atomic = false;

  bool operator==(const BatchKind& other) const;
};

/// What a batch has if any of its events does.
struct Effects {
  bool has_clock = false;
  bool enters = false;
  /// That of the last shard_started, in seconds.
  std::optional<double> lease;
};

/// The events of one Send, checked and encoded.
struct Call {
  /// After a failure, the call is of no use.
  Result<> Add(const events::Event& event);

  BatchKind kind;
  Effects effects;
  bool sets_design = false;
  std::uint32_t count = 0;
  /// The events, as the fields of a Batch.
  std::string bytes;
  /// The oldest epoch in which any of their levels was loaded, if one was.
  std::optional<std::uint64_t> made_in;

  Reply<events::Receipt> reply;
  /// Is in place of the reply, for a thread that waits until the call has ended.
  Result<events::Receipt>* outcome = nullptr;
  /// The game itself hears the reply, and so needs no on_error.
  bool is_awaited = false;
};

struct Span {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
};

/// Gathers the events of successive calls.
struct Batch {
  /// The stretch that one call filled.
  struct Part {
    Span events;
    Span bytes;
    Reply<events::Receipt> reply;
    Result<events::Receipt>* outcome = nullptr;
    bool is_awaited = false;
  };

  bool Takes(const Call& call) const;
  /// Takes the call's reply over.
  void Add(Call& call);
  std::uint32_t Count() const { return parts.empty() ? 0 : parts.back().events.to; }
  /// Returns the position of the part that has an event, or the number of parts if none does.
  std::uint32_t PartWith(std::uint32_t event) const;
  /// Returns the encoded events of some successive parts.
  std::string_view Bytes(Span some) const;

  BatchKind kind;
  Effects effects;
  std::string body;
  std::vector<Part> parts;
  /// It is in flight, and can take no more.
  bool is_sealed = false;
  /// The head with which an earlier client sent it, until it has been sent so again.
  std::optional<events::Batch> sent_head;
};

/// Returns the share of a receipt that concerns some of the request's events, with indexes that count from their
/// first. The receipt's indexes must be sorted.
events::Receipt ShareOf(const events::Receipt& whole, Span own);

}  // namespace coppice::detail
