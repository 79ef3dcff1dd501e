#pragma once

#include <string>
#include <vector>

// A few lines in place of a framework, which would be one more thing to install and to compile.
namespace coppice::testing {

struct Test {
  const char* name;
  void (*run)();
};

bool Register(Test test) noexcept;
/// Ends the program.
[[noreturn]] void Fail(const char* file, int line, const char* condition);
/// Adds a line to the report of a failure, such as the seed, in place of the last.
void Context(std::string context);
/// Returns a new folder, which goes when the tests have passed.
std::string NewFolder();

inline void Expect(bool holds, const char* file, int line, const char* condition) {
  if (!holds) {
    Fail(file, line, condition);
  }
}

inline bool Mentions(const std::string& text, const char* words) { return text.find(words) != std::string::npos; }

}  // namespace coppice::testing

#define TEST(name)                                                  \
  void name();                                                      \
  const bool k##name = ::coppice::testing::Register({#name, name}); \
  void name()

#define EXPECT(...) ::coppice::testing::Expect(static_cast<bool>(__VA_ARGS__), __FILE__, __LINE__, #__VA_ARGS__)
