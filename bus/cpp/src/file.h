#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "coppice/result.h"

// All that the outbox needs of the operating system. Paths are UTF-8, and errors have the code kOutboxFailed.
namespace coppice::detail {

/// An open file, which threads may use side by side.
class File {
 public:
  /// Makes the file if it is new.
  static Result<File> Open(const std::string& path);

  File() = default;
  File(File&& other) noexcept { Swap(other); }
  File& operator=(File other) noexcept {
    Swap(other);
    return *this;
  }
  ~File();

  /// Fails if another File has the lock, which lasts until that is closed or its process ends.
  Result<> Lock() const;
  Result<std::uint64_t> Size() const;
  Result<std::string> Read(std::uint64_t offset, std::uint64_t size) const;
  Result<> Write(std::uint64_t offset, std::string_view data) const;
  Result<> Empty() const;
  Result<> Sync() const;

 private:
  static constexpr std::intptr_t kNone = -1;

  void Swap(File& other) noexcept {
    std::swap(handle_, other.handle_);
    path_.swap(other.path_);
  }

  std::intptr_t handle_ = kNone;
  std::string path_;
};

/// Makes a folder and its parents, if need be.
Result<> MakeFolder(const std::string& path);

/// Gives a file, which may be open, the name of another in its folder, which may not. That outlasts a power cut.
Result<> RenameOver(const std::string& folder, const std::string& from, const std::string& to);

}  // namespace coppice::detail
