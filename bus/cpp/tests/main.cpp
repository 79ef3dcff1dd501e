#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <utility>

#include "harness.h"

namespace coppice::testing {
namespace {

struct Run {
  std::vector<Test> tests;
  std::string context;
  std::filesystem::path scratch;
  int folders = 0;
};

Run& TheRun() {
  static Run run;
  return run;
}

}  // namespace

bool Register(Test test) noexcept {
  TheRun().tests.push_back(test);
  return true;
}

void Fail(const char* file, int line, const char* condition) {
  std::cerr << file << ':' << line << ": expected " << condition << '\n' << TheRun().context << '\n';
  std::_Exit(1);
}

void Context(std::string context) { TheRun().context = std::move(context); }

std::string NewFolder() {
  ++TheRun().folders;
  return (TheRun().scratch / std::to_string(TheRun().folders)).string();
}

}  // namespace coppice::testing

int main(int argc, char** argv) {
  coppice::testing::Run& run = coppice::testing::TheRun();
  if (argc != 2 || !std::filesystem::create_directory(argv[1])) {
    std::cerr << "usage: tests NEW_FOLDER\n";
    return 2;
  }
  run.scratch = argv[1];
  for (const coppice::testing::Test& test : run.tests) {
    run.context = test.name;
    test.run();
  }
  std::filesystem::remove_all(run.scratch);
  std::cout << run.tests.size() << " tests passed\n";
}
