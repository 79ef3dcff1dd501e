#pragma once

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <sstream>
#include <string>
#include <utility>

#include "coppice/coppice.h"

// The words of the runner's protocol, which bus/conformance/README.md describes.
namespace driver {

namespace events = coppice::events;

[[noreturn]] inline void Fault(const std::string& what) {
  std::cerr << "driver: " << what << '\n';
  std::_Exit(1);
}

template <class Message>
std::string Hex(const Message& message) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string word;
  for (const char byte : events::Encode(message)) {
    word.push_back(kDigits[static_cast<std::uint8_t>(byte) / 16U]);
    word.push_back(kDigits[static_cast<std::uint8_t>(byte) % 16U]);
  }
  return word.empty() ? "-" : word;
}

inline std::string Hex(std::monostate /*nothing*/) { return "-"; }

/// One command, which is taken a word at a time.
class Command {
 public:
  explicit Command(const std::string& line) : words_(line) {}

  /// Is empty after the last.
  std::string Word() {
    std::string word;
    words_ >> word;
    return word;
  }

  std::size_t Number() { return std::strtoull(Word().c_str(), nullptr, 10); }

  template <class Message>
  Message Take() {
    const auto value_of = [](char digit) { return digit <= '9' ? digit - '0' : digit - 'a' + 10; };
    const std::string word = Word();
    std::string bytes;
    for (std::size_t i = 0; i + 1 < word.size(); i += 2) {
      bytes.push_back(static_cast<char>(16 * value_of(word[i]) + value_of(word[i + 1])));
    }
    std::optional<Message> message = events::Decode<Message>(bytes);
    if (!message) {
      Fault("a command holds a malformed message");
    }
    return std::move(*message);
  }

 private:
  std::istringstream words_;
};

/// Writes the notes, and holds the client to its promise that callbacks run only inside Tick.
class Notes {
 public:
  /// Has `action` call the client in a way that may run callbacks.
  template <class Action>
  void AllowCallbacks(Action action) {
    may_be_called_ = true;
    action();
    may_be_called_ = false;
  }

  void ExpectCallback() const {
    if (!may_be_called_) {
      Fault("a callback ran outside Tick");
    }
  }

  void Touch() {
    ExpectCallback();
    ++touches_;
  }

  static void Write(const std::string& note) { std::cout << note << '\n'; }

  static void Failed(const std::string& call, const coppice::Error& error) {
    const std::string index = error.index ? std::to_string(*error.index) : "-";
    const std::string issue = error.issue.empty() ? "-" : error.issue;
    Write("failed " + call + " " + error.code + " " + index + " " + issue + " " + error.message);
  }

  /// Returns the callback that ends a call, or none if the runner doesn't ask for its outcome.
  template <class T>
  coppice::Callback<T> Ending(const std::string& call) {
    if (call == "-") {
      return nullptr;
    }
    return [this, call](const coppice::Result<T>& outcome) {
      ExpectCallback();
      if (outcome) {
        Write("done " + call + " " + Hex(*outcome));
      } else {
        Failed(call, outcome.error());
      }
    };
  }

  void EndAnswer() {
    if (touches_ > 0) {
      Write("touched " + std::to_string(std::exchange(touches_, 0)));
    }
    std::cout << "ok\n" << std::flush;
  }

 private:
  bool may_be_called_ = false;
  int touches_ = 0;
};

}  // namespace driver
