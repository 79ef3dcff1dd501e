#ifndef _WIN32

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "file.h"

namespace coppice::detail {
namespace {

Error FileError(const char* action, const std::string& path) {
  const std::string cause = std::generic_category().message(errno);
  return {codes::kOutboxFailed, std::string("cannot ") + action + " " + path + ": " + cause};
}

Result<> Outcome(int status, const char* action, const std::string& path) {
  return status == 0 ? Result<>() : FileError(action, path);
}

int SyncDescriptor(int descriptor) {
#ifdef F_FULLFSYNC
  // On macOS, fsync leaves the data in the drive's cache.
  if (fcntl(descriptor, F_FULLFSYNC) == 0) {
    return 0;
  }
#endif
  return fsync(descriptor);
}

}  // namespace

Result<File> File::Open(const std::string& path) {
  File file;
  file.path_ = path;
  file.handle_ = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file.handle_ == kNone) {
    return FileError("open", path);
  }
  return file;
}

File::~File() {
  if (handle_ != kNone) {
    close(static_cast<int>(handle_));
  }
}

Result<> File::Lock() const { return Outcome(flock(static_cast<int>(handle_), LOCK_EX | LOCK_NB), "lock", path_); }

Result<std::uint64_t> File::Size() const {
  struct stat status {};
  if (fstat(static_cast<int>(handle_), &status) != 0) {
    return FileError("measure", path_);
  }
  return static_cast<std::uint64_t>(status.st_size);
}

Result<std::string> File::Read(std::uint64_t offset, std::uint64_t size) const {
  std::string data(static_cast<std::size_t>(size), '\0');
  for (std::size_t done = 0; done < data.size();) {
    errno = EIO;  // It stands if the file ends early.
    const ssize_t count =
        pread(static_cast<int>(handle_), &data[done], data.size() - done, static_cast<off_t>(offset + done));
    if (count > 0) {
      done += static_cast<std::size_t>(count);
    } else if (errno != EINTR) {
      return FileError("read", path_);
    }
  }
  return data;
}

Result<> File::Write(std::uint64_t offset, std::string_view data) const {
  for (std::size_t done = 0; done < data.size();) {
    const ssize_t count =
        pwrite(static_cast<int>(handle_), &data[done], data.size() - done, static_cast<off_t>(offset + done));
    if (count >= 0) {
      done += static_cast<std::size_t>(count);
    } else if (errno != EINTR) {
      return FileError("write", path_);
    }
  }
  return {};
}

Result<> File::Empty() const { return Outcome(ftruncate(static_cast<int>(handle_), 0), "empty", path_); }

Result<> File::Sync() const { return Outcome(SyncDescriptor(static_cast<int>(handle_)), "sync", path_); }

Result<> MakeFolder(const std::string& path) {
  for (std::size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    const std::string folder = path.substr(0, end);
    const int status = mkdir(folder.c_str(), S_IRWXU);
    if (status != 0 && errno != EEXIST && errno != EISDIR) {
      return FileError("make", folder);
    }
  }
  return {};
}

Result<> RenameOver(const std::string& folder, const std::string& from, const std::string& to) {
  const int status = std::rename(from.c_str(), to.c_str());
  if (status != 0) {
    return FileError("rename", from);
  }
  const int descriptor = open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    return FileError("open", folder);
  }
  Result<> synced = Outcome(SyncDescriptor(descriptor), "sync", folder);
  close(descriptor);
  return synced;
}

}  // namespace coppice::detail

#endif
