#include "frames.h"

#include <array>
#include <optional>

namespace coppice::detail {
namespace {

constexpr std::string_view kMagic = "coppice outbox for C++ 1\n";
constexpr std::size_t kLengthOffset = 4;
constexpr std::size_t kKindOffset = 8;
constexpr std::size_t kCountOffset = 9;
/// Is ample for a request's head.
constexpr std::size_t kMaxBeginBytes = 4096;

constexpr std::array<std::uint32_t, 256> kCastagnoli = [] {
  std::array<std::uint32_t, 256> table{};
  for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
    std::uint32_t crc = byte;
    for (int bit = 0; bit < 8; ++bit) {
      crc = (crc >> 1U) ^ ((crc & 1U) * 0x82F63B78U);
    }
    table[byte] = crc;
  }
  return table;
}();

std::uint32_t Checksum(std::string_view bytes) {
  std::uint32_t crc = ~0U;
  for (const char byte : bytes) {
    crc = kCastagnoli[(crc ^ static_cast<std::uint8_t>(byte)) & 0xFFU] ^ (crc >> 8U);
  }
  return ~crc;
}

void PutWord(std::string& bytes, std::size_t offset, std::size_t word) {
  for (std::size_t i = 0; i < 4; ++i) {
    bytes[offset + i] = static_cast<char>(word >> (8 * i));
  }
}

std::uint32_t WordAt(std::string_view bytes, std::size_t offset) {
  std::uint32_t word = 0;
  for (std::size_t i = 0; i < 4; ++i) {
    word |= std::uint32_t{static_cast<std::uint8_t>(bytes[offset + i])} << (8 * i);
  }
  return word;
}

/// Returns nothing unless the bytes begin with a whole and sound frame.
std::optional<Frame> FirstFrame(std::string_view bytes) {
  if (bytes.size() < Frame::kHeadBytes || WordAt(bytes, kLengthOffset) > bytes.size() - Frame::kHeadBytes) {
    return std::nullopt;
  }
  const Frame frame{static_cast<Frame::Kind>(bytes[kKindOffset]), WordAt(bytes, kCountOffset),
                    bytes.substr(Frame::kHeadBytes, WordAt(bytes, kLengthOffset))};
  if (Checksum(bytes.substr(kLengthOffset, frame.Size() - kLengthOffset)) != WordAt(bytes, 0)) {
    return std::nullopt;
  }
  return frame;
}

/// All before a begin frame was synced, so a fault there is damage, and not the torn end of a write.
bool HoldsBegin(std::string_view bytes) {
  for (; bytes.size() >= Frame::kHeadBytes; bytes.remove_prefix(1)) {
    const bool may_be_one = static_cast<Frame::Kind>(bytes[kKindOffset]) == Frame::Kind::kBegin;
    if (may_be_one && FirstFrame(bytes.substr(0, kMaxBeginBytes))) {
      return true;
    }
  }
  return false;
}

/// Returns false for a frame that makes no sense.
bool TakeFrame(OutboxContents& contents, const Frame& frame) {
  if (frame.count > contents.calls.size()) {
    return false;
  }
  switch (frame.kind) {
    case Frame::Kind::kOwner:
      contents.owner = frame.data;
      return true;
    case Frame::Kind::kCall:
      contents.calls.emplace_back(frame.data);
      return true;
    case Frame::Kind::kBegin:
      contents.sent = frame.count;
      contents.head = frame.data;
      return true;
    case Frame::Kind::kFinish:
      contents.calls.erase(contents.calls.begin(), contents.calls.begin() + static_cast<std::ptrdiff_t>(frame.count));
      contents.sent = 0;
      contents.head.clear();
      contents.note = frame.data;
      return true;
    case Frame::Kind::kSwitch:
      contents.has_switch = true;
      return true;
  }
  return false;
}

}  // namespace

void Frame::AppendTo(std::string& bytes) const {
  const std::size_t start = bytes.size();
  bytes.resize(start + kHeadBytes);
  bytes.append(data);
  PutWord(bytes, start + kLengthOffset, data.size());
  bytes[start + kKindOffset] = static_cast<char>(kind);
  PutWord(bytes, start + kCountOffset, count);
  PutWord(bytes, start, Checksum(std::string_view(bytes).substr(start + kLengthOffset)));
}

Result<OutboxContents> OutboxContents::Parse(std::string_view bytes, const std::string& path) {
  OutboxContents contents;
  if (bytes == kMagic.substr(0, bytes.size())) {
    return contents;
  }
  if (bytes.substr(0, kMagic.size()) != kMagic) {
    return Error(codes::kOutboxFailed,
                 path + " is no outbox of the C++ client, or that of a later version; name another folder, or upgrade");
  }
  for (std::string_view rest = bytes.substr(kMagic.size());;) {
    const std::optional<Frame> frame = FirstFrame(rest);
    if (!frame && !HoldsBegin(rest)) {
      return contents;
    }
    const bool is_taken = frame && TakeFrame(contents, *frame);
    if (!is_taken) {
      return Error(codes::kOutboxFailed,
                   path + " is damaged at byte " + std::to_string(bytes.size() - rest.size()) +
                       ", and to send the rest might double events; move the file away to go on without them");
    }
    rest.remove_prefix(frame->Size());
  }
}

std::string OutboxContents::Encode() const {
  std::string bytes(kMagic);
  Frame{Frame::Kind::kOwner, 0, owner}.AppendTo(bytes);
  Frame{Frame::Kind::kFinish, 0, note}.AppendTo(bytes);
  for (const std::string& call : calls) {
    Frame{Frame::Kind::kCall, 0, call}.AppendTo(bytes);
  }
  if (sent > 0) {
    Frame{Frame::Kind::kBegin, sent, head}.AppendTo(bytes);
  }
  return bytes;
}

}  // namespace coppice::detail
