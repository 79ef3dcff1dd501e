#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "coppice/events.gen.h"

// What the schema's options say of each kind of event. TraitsOf and CheckBody are generated.
namespace coppice::detail {

enum class Verb : std::uint8_t { kAppend, kControl, kOther };

struct Traits {
  const char* name;
  Verb verb;
  /// The event needs a level. The others concern the whole world.
  bool of_level;
  /// Regrowth and reset rules may act on it.
  bool clock;
  /// It may change records without naming each, so a watcher must load again.
  bool reloads;
};

Traits TraitsOf(const events::Event& event);

/// Keeps the first fault among the fields that it is shown.
class FieldChecker {
 public:
  void Needed(const char* field, bool is_set);
  void Logged(const char* field, bool is_set);
  void Name(const char* field, std::string_view name);
  void Place(const char* field, const std::vector<double>& place);
  void Rotation(const char* field, const std::vector<float>& rotation);
  void Scale(const char* field, const std::vector<float>& scale);
  void NamedValues(const char* field, const events::Map<events::Value>& values);

  /// Is empty if there is none.
  const std::string& Fault() const { return fault_; }

 private:
  void Note(const char* field, const std::string& fault);

  std::string fault_;
};

void CheckBody(const events::Event& event, FieldChecker& checker);

}  // namespace coppice::detail
