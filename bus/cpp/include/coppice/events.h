#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "coppice/detail/wire.h"
#include "coppice/events.gen.h"

/// The messages of Coppice's schema. Their places are always in Coppice's space, whatever the game's is.
namespace coppice::events {

/// Returns a message as protobuf.
template <class Message>
std::string Encode(const Message& message) {
  std::string bytes;
  detail::Writer out(bytes);
  message.WriteTo(out);
  return bytes;
}

/// Returns nothing for bytes that are not such a message. It passes over fields that this version doesn't know.
template <class Message>
std::optional<Message> Decode(std::string_view bytes) {
  std::optional<Message> message(std::in_place);
  detail::Reader in(bytes);
  message->ReadFrom(in);
  if (!in.IsSound()) {
    message.reset();
  }
  return message;
}

}  // namespace coppice::events
