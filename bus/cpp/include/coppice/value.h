#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>

namespace coppice::detail {
class Reader;
class Writer;
}  // namespace coppice::detail

namespace coppice::events {

/// A number, a text or a boolean. The default is null, which deletes a named value.
class Value {
 public:
  Value() = default;
  // NOLINTBEGIN(google-explicit-constructor): they let a game write {{"wood", 3}, {"owner", "p7"}}.
  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
  Value(T number) : held_(static_cast<double>(number)) {}
  Value(bool flag) : held_(flag) {}
  Value(std::string text) : held_(std::move(text)) {}
  Value(const char* text) : held_(std::string(text)) {}
  // NOLINTEND(google-explicit-constructor)

  bool IsNull() const { return std::holds_alternative<std::monostate>(held_); }
  /// Each of these is null unless the value is of its type.
  const double* Number() const { return std::get_if<double>(&held_); }
  const std::string* Text() const { return std::get_if<std::string>(&held_); }
  const bool* Boolean() const { return std::get_if<bool>(&held_); }

  friend bool operator==(const Value& a, const Value& b) { return a.held_ == b.held_; }
  friend bool operator!=(const Value& a, const Value& b) { return !(a == b); }

  void WriteTo(detail::Writer& out) const;
  void ReadFrom(detail::Reader& in);

 private:
  std::variant<std::monostate, double, std::string, bool> held_;
};

/// A moment, counted from the start of 1970 in UTC.
struct Timestamp {
  std::int64_t seconds = 0;
  std::int32_t nanos = 0;

  void WriteTo(detail::Writer& out) const;
  void ReadFrom(detail::Reader& in);
};

template <class T>
using Map = std::map<std::string, T, std::less<>>;

}  // namespace coppice::events
