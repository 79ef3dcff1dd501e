#pragma once

#include <chrono>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>

namespace coppice::detail {

/// Returns a batch id that no other process will make: the time in milliseconds, and 80 random bits.
inline std::string NewUlid(std::random_device& entropy) {
  constexpr std::string_view kDigits = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
  std::string id;
  const auto append = [&](std::uint64_t bits, unsigned digits) {
    for (; digits > 0; --digits) {
      id.push_back(kDigits[(bits >> (5 * (digits - 1))) & 31U]);
    }
  };
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  append(static_cast<std::uint64_t>(std::chrono::duration_cast<std::chrono::milliseconds>(now).count()), 10);
  for (int i = 0; i < 4; ++i) {
    append(entropy(), 4);
  }
  return id;
}

}  // namespace coppice::detail
