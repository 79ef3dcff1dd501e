#ifdef _WIN32

#include <system_error>

#include "file.h"

// In an Unreal module, Windows may be included only through the engine's own wrapper.
#if __has_include("Windows/AllowWindowsPlatformTypes.h")
#include "Windows/AllowWindowsPlatformTypes.h"
#else
#include <windows.h>
#endif

namespace coppice::detail {
namespace {

Error FileError(const char* action, const std::string& path) {
  const std::string cause = std::system_category().message(static_cast<int>(GetLastError()));
  return {codes::kOutboxFailed, std::string("cannot ") + action + " " + path + ": " + cause};
}

Result<> Outcome(BOOL succeeded, const char* action, const std::string& path) {
  return succeeded != 0 ? Result<>() : FileError(action, path);
}

std::wstring Wide(const std::string& path) {
  const int size = static_cast<int>(path.size());
  std::wstring wide(path.size(), L'\0');
  wide.resize(static_cast<std::size_t>(MultiByteToWideChar(CP_UTF8, 0, path.data(), size, wide.data(), size)));
  return wide;
}

HANDLE Native(std::intptr_t handle) { return reinterpret_cast<HANDLE>(handle); }

/// One read or write. It has an event of its own, since another may be running on the same file.
class Transfer {
 public:
  explicit Transfer(std::uint64_t offset) {
    position_.Offset = static_cast<DWORD>(offset);
    position_.OffsetHigh = static_cast<DWORD>(offset >> 32U);
    position_.hEvent = CreateEventW(nullptr, 1, 0, nullptr);
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() { CloseHandle(position_.hEvent); }

  OVERLAPPED* Position() { return &position_; }

  /// Waits for its end, given what ReadFile or WriteFile returned.
  bool Completes(HANDLE file, BOOL began, std::size_t size) {
    DWORD count = 0;
    const bool is_running = began != 0 || GetLastError() == ERROR_IO_PENDING;
    return is_running && GetOverlappedResult(file, &position_, &count, 1) != 0 && count == size;
  }

 private:
  OVERLAPPED position_{};
};

}  // namespace

// Windows serialises the calls on a file that isn't overlapped, so a write would wait for a sync.
Result<File> File::Open(const std::string& path) {
  constexpr DWORD kSharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  File file;
  file.path_ = path;
  file.handle_ = reinterpret_cast<std::intptr_t>(CreateFileW(Wide(path).c_str(), GENERIC_READ | GENERIC_WRITE, kSharing,
                                                             nullptr, OPEN_ALWAYS, FILE_FLAG_OVERLAPPED, nullptr));
  if (file.handle_ == kNone) {
    return FileError("open", path);
  }
  return file;
}

File::~File() {
  if (handle_ != kNone) {
    CloseHandle(Native(handle_));
  }
}

Result<> File::Lock() const {
  OVERLAPPED start{};
  constexpr DWORD kFlags = LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY;
  return Outcome(LockFileEx(Native(handle_), kFlags, 0, 1, 0, &start), "lock", path_);
}

Result<std::uint64_t> File::Size() const {
  LARGE_INTEGER size{};
  if (GetFileSizeEx(Native(handle_), &size) == 0) {
    return FileError("measure", path_);
  }
  return static_cast<std::uint64_t>(size.QuadPart);
}

Result<std::string> File::Read(std::uint64_t offset, std::uint64_t size) const {
  std::string data(static_cast<std::size_t>(size), '\0');
  if (data.empty()) {
    return data;
  }
  Transfer transfer(offset);
  const BOOL began = ReadFile(Native(handle_), data.data(), static_cast<DWORD>(size), nullptr, transfer.Position());
  if (!transfer.Completes(Native(handle_), began, data.size())) {
    return FileError("read", path_);
  }
  return data;
}

Result<> File::Write(std::uint64_t offset, std::string_view data) const {
  Transfer transfer(offset);
  const auto size = static_cast<DWORD>(data.size());
  const BOOL began = WriteFile(Native(handle_), data.data(), size, nullptr, transfer.Position());
  if (!transfer.Completes(Native(handle_), began, data.size())) {
    return FileError("write", path_);
  }
  return {};
}

Result<> File::Empty() const {
  FILE_END_OF_FILE_INFO end{};
  return Outcome(SetFileInformationByHandle(Native(handle_), FileEndOfFileInfo, &end, sizeof end), "empty", path_);
}

Result<> File::Sync() const { return Outcome(FlushFileBuffers(Native(handle_)), "sync", path_); }

// A parent such as a drive or a share can't be made, so only the last folder's failure counts.
Result<> MakeFolder(const std::string& path) {
  for (std::size_t end = path.find_first_of("/\\", 1); end != std::string::npos;
       end = path.find_first_of("/\\", end + 1)) {
    CreateDirectoryW(Wide(path.substr(0, end)).c_str(), nullptr);
  }
  const BOOL is_made = CreateDirectoryW(Wide(path).c_str(), nullptr);
  if (is_made == 0 && GetLastError() != ERROR_ALREADY_EXISTS) {
    return FileError("make", path);
  }
  return {};
}

Result<> RenameOver(const std::string& /*folder*/, const std::string& from, const std::string& to) {
  constexpr DWORD kFlags = MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH;
  return Outcome(MoveFileExW(Wide(from).c_str(), Wide(to).c_str(), kFlags), "rename", from);
}

}  // namespace coppice::detail

#if __has_include("Windows/HideWindowsPlatformTypes.h")
#include "Windows/HideWindowsPlatformTypes.h"
#endif

#endif
