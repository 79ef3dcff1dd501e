#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "coppice/boxed.h"
#include "coppice/value.h"

// Protobuf's binary encoding, as far as Coppice's schema uses it. A field's C++ type picks its encoding.
namespace coppice::detail {

enum class WireType : std::uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

template <class T>
inline constexpr bool kIsNumber = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <class T>
inline constexpr WireType kWireTypeOf = std::is_same_v<T, double>  ? WireType::kFixed64
                                        : std::is_same_v<T, float> ? WireType::kFixed32
                                                                   : WireType::kVarint;

/// Appends fields to a string.
class Writer {
 public:
  explicit Writer(std::string& bytes) : bytes_(bytes) {}

  /// Leaves out a zero or an empty text.
  template <class T>
  void Field(std::uint32_t number, const T& value) {
    if (value != T{}) {
      Always(number, value);
    }
  }

  template <class T>
  void Field(std::uint32_t number, const std::optional<T>& value) {
    if (value) {
      Always(number, *value);
    }
  }

  template <class T>
  void Field(std::uint32_t number, const events::Boxed<T>& message) {
    if (message) {
      Always(number, *message);
    }
  }

  template <class T>
  void Field(std::uint32_t number, const std::vector<T>& list) {
    if constexpr (!kIsNumber<T>) {
      for (const T& element : list) {
        Always(number, element);
      }
    } else if (!list.empty()) {
      const std::size_t start = Begin(number);
      for (const T element : list) {
        Number(element);
      }
      End(start);
    }
  }

  template <class T>
  void Field(std::uint32_t number, const events::Map<T>& map) {
    for (const auto& [key, value] : map) {
      const std::size_t start = Begin(number);
      Always(1, key);
      Always(2, value);
      End(start);
    }
  }

  /// Leaves out a null one.
  template <class T>
  void Message(std::uint32_t number, const T* message) {
    if (message != nullptr) {
      Always(number, *message);
    }
  }

  void Always(std::uint32_t number, const std::string& text);

  template <class T>
  void Always(std::uint32_t number, const T& value) {
    if constexpr (kIsNumber<T>) {
      Tag(number, kWireTypeOf<T>);
      Number(value);
    } else {
      const std::size_t start = Begin(number);
      value.WriteTo(*this);
      End(start);
    }
  }

 private:
  void Number(double value);
  void Number(float value);
  template <class T>
  void Number(T value) {
    Varint(static_cast<std::uint64_t>(static_cast<std::int64_t>(value)));
  }

  void Varint(std::uint64_t value);
  void Tag(std::uint32_t number, WireType type);
  /// Opens a field whose length End fills in.
  std::size_t Begin(std::uint32_t number);
  void End(std::size_t start);

  std::string& bytes_;
};

/// Takes fields from bytes. After the first fault it has no more.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  bool IsSound() const { return is_sound_; }

  /// Moves on to the next field, which must then be read or skipped.
  bool Next();
  std::uint32_t Number() const { return number_; }
  void Skip();

  void Field(std::string& text);

  template <class T>
  void Field(T& value) {
    if constexpr (kIsNumber<T>) {
      Expect(kWireTypeOf<T>);
      Take(value);
    } else {
      const std::string_view after = Enter();
      value.ReadFrom(*this);
      Leave(after);
    }
  }

  template <class T>
  void Field(std::optional<T>& value) {
    Field(value.emplace());
  }

  template <class T>
  void Field(events::Boxed<T>& message) {
    Field(message ? *message : message.emplace());
  }

  template <class T>
  void Field(std::vector<T>& list) {
    if constexpr (kIsNumber<T>) {
      if (type_ == WireType::kBytes) {
        const std::string_view after = Enter();
        list.reserve(list.empty() ? rest_.size() / sizeof(T) : 0);
        while (!rest_.empty()) {
          Take(list.emplace_back());
        }
        Leave(after);
        return;
      }
    }
    Field(list.emplace_back());
  }

  template <class T>
  void Field(events::Map<T>& map) {
    std::string key;
    T value{};
    const std::string_view after = Enter();
    while (Next()) {
      if (number_ == 1) {
        Field(key);
      } else if (number_ == 2) {
        Field(value);
      } else {
        Skip();
      }
    }
    Leave(after);
    map[key] = std::move(value);
  }

 private:
  void Take(double& value);
  void Take(float& value);
  template <class T>
  void Take(T& value) {
    value = static_cast<T>(Varint());
  }

  std::uint64_t Varint();
  std::string_view Bytes(std::uint64_t count);
  void Expect(WireType type);
  /// Narrows the reader to the present field's content, and returns what follows that, for Leave.
  std::string_view Enter();
  void Leave(std::string_view after);
  void Fail();

  std::string_view rest_;
  std::uint32_t number_ = 0;
  WireType type_ = WireType::kVarint;
  int depth_ = 0;
  bool is_sound_ = true;
};

}  // namespace coppice::detail
