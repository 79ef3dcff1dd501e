#include "coppice/detail/wire.h"

#include <array>
#include <cstring>

namespace coppice::detail {
namespace {

/// Keeps hostile bytes from overflowing the stack. The service stores nothing that is nested more than 64 deep.
constexpr int kMaxDepth = 100;
constexpr std::size_t kMaxVarintBytes = 10;
constexpr std::uint64_t kMaxFieldNumber = (1U << 29U) - 1;

// Protobuf's floats have their lowest byte first, as have those of every machine that runs a game server.
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Coppice's client needs a little-endian machine"
#endif

template <class Float>
void AppendFloat(std::string& bytes, Float value) {
  std::array<char, sizeof(Float)> raw{};
  std::memcpy(raw.data(), &value, raw.size());
  bytes.append(raw.data(), raw.size());
}

void AppendVarint(std::string& bytes, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) {
    bytes.push_back(static_cast<char>(value | 0x80U));
  }
  bytes.push_back(static_cast<char>(value));
}

}  // namespace

void Writer::Always(std::uint32_t number, const std::string& text) {
  Tag(number, WireType::kBytes);
  Varint(text.size());
  bytes_.append(text);
}

void Writer::Number(double value) { AppendFloat(bytes_, value); }
void Writer::Number(float value) { AppendFloat(bytes_, value); }
void Writer::Varint(std::uint64_t value) { AppendVarint(bytes_, value); }

void Writer::Tag(std::uint32_t number, WireType type) {
  Varint(std::uint64_t{number} << 3U | static_cast<std::uint64_t>(type));
}

// Most lengths take one byte, so that much is left free, and the content is moved only for a longer one.
std::size_t Writer::Begin(std::uint32_t number) {
  Tag(number, WireType::kBytes);
  bytes_.push_back(0);
  return bytes_.size();
}

void Writer::End(std::size_t start) {
  const std::size_t length = bytes_.size() - start;
  if (length < 0x80) {
    bytes_[start - 1] = static_cast<char>(length);
    return;
  }
  std::string varint;
  AppendVarint(varint, length);
  bytes_.replace(start - 1, 1, varint);
}

bool Reader::Next() {
  if (rest_.empty()) {
    return false;
  }
  const std::uint64_t tag = Varint();
  const std::uint64_t number = tag >> 3U;
  if (number == 0 || number > kMaxFieldNumber) {
    Fail();
  }
  number_ = static_cast<std::uint32_t>(number);
  type_ = static_cast<WireType>(tag & 7U);
  return is_sound_;
}

void Reader::Skip() {
  switch (type_) {
    case WireType::kVarint:
      Varint();
      return;
    case WireType::kFixed64:
      Bytes(sizeof(double));
      return;
    case WireType::kBytes:
      Bytes(Varint());
      return;
    case WireType::kFixed32:
      Bytes(sizeof(float));
      return;
  }
  Fail();
}

void Reader::Field(std::string& text) {
  Expect(WireType::kBytes);
  text = Bytes(Varint());
}

void Reader::Take(double& value) {
  const std::string_view raw = Bytes(sizeof value);
  if (is_sound_) {
    std::memcpy(&value, raw.data(), sizeof value);
  }
}

void Reader::Take(float& value) {
  const std::string_view raw = Bytes(sizeof value);
  if (is_sound_) {
    std::memcpy(&value, raw.data(), sizeof value);
  }
}

std::uint64_t Reader::Varint() {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < rest_.size() && i < kMaxVarintBytes; ++i) {
    const auto byte = static_cast<std::uint8_t>(rest_[i]);
    value |= std::uint64_t{byte & 0x7FU} << (7 * i);
    if (byte < 0x80) {
      rest_.remove_prefix(i + 1);
      return value;
    }
  }
  Fail();
  return 0;
}

std::string_view Reader::Bytes(std::uint64_t count) {
  if (count > rest_.size()) {
    Fail();
    return {};
  }
  const std::string_view taken = rest_.substr(0, static_cast<std::size_t>(count));
  rest_.remove_prefix(taken.size());
  return taken;
}

void Reader::Expect(WireType type) {
  if (type_ != type) {
    Fail();
  }
}

std::string_view Reader::Enter() {
  Expect(WireType::kBytes);
  ++depth_;
  if (depth_ > kMaxDepth) {
    Fail();
  }
  const std::string_view content = Bytes(Varint());
  return std::exchange(rest_, content);
}

void Reader::Leave(std::string_view after) {
  --depth_;
  if (is_sound_) {
    rest_ = after;
  }
}

void Reader::Fail() {
  is_sound_ = false;
  rest_ = {};
}

}  // namespace coppice::detail

namespace coppice::events {
namespace {

/// The fields of google.protobuf.Value. Coppice uses neither its lists nor its objects.
enum ValueField : std::uint32_t { kNullField = 1, kNumberField = 2, kTextField = 3, kBooleanField = 4 };

}  // namespace

void Value::WriteTo(detail::Writer& out) const {
  if (Number() != nullptr) {
    out.Always(kNumberField, *Number());
  } else if (Text() != nullptr) {
    out.Always(kTextField, *Text());
  } else if (Boolean() != nullptr) {
    out.Always(kBooleanField, *Boolean());
  } else {
    out.Always(kNullField, 0);
  }
}

void Value::ReadFrom(detail::Reader& in) {
  while (in.Next()) {
    switch (in.Number()) {
      case kNumberField:
        in.Field(held_.emplace<double>());
        break;
      case kTextField:
        in.Field(held_.emplace<std::string>());
        break;
      case kBooleanField:
        in.Field(held_.emplace<bool>());
        break;
      default:
        in.Skip();
    }
  }
}

void Timestamp::WriteTo(detail::Writer& out) const {
  out.Field(1, seconds);
  out.Field(2, nanos);
}

void Timestamp::ReadFrom(detail::Reader& in) {
  while (in.Next()) {
    if (in.Number() == 1) {
      in.Field(seconds);
    } else if (in.Number() == 2) {
      in.Field(nanos);
    } else {
      in.Skip();
    }
  }
}

}  // namespace coppice::events
