#include "checks.h"

#include <algorithm>
#include <cmath>

#include "numbers.h"
#include "traits.h"

namespace coppice::detail {
namespace {

bool IsControl(char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7F'; }

bool IsWorldName(std::string_view name) {
  const bool has_other = name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string_view::npos;
  return !name.empty() && !has_other && name[0] != '_' && name[0] != '-';
}

Error Invalid(std::string message) { return {codes::kInvalid, std::move(message)}; }

}  // namespace

void FieldChecker::Needed(const char* field, bool is_set) {
  if (!is_set) {
    Note(field, "is missing");
  }
}

void FieldChecker::Logged(const char* field, bool is_set) {
  if (is_set) {
    Note(field, "is set by the service; leave it out");
  }
}

void FieldChecker::Name(const char* field, std::string_view name) {
  if (name.size() > limits::kMaxNameBytes) {
    Note(field, "is too long; a name has at most " + std::to_string(limits::kMaxNameBytes) + " bytes");
  } else if (std::any_of(name.begin(), name.end(), IsControl)) {
    Note(field, "holds a control character; leave it out");
  }
}

// NaN and infinity pass, since they cost only their own event, which gets an issue.
void FieldChecker::Place(const char* field, const std::vector<double>& place) {
  if (!place.empty() && place.size() != 3) {
    Note(field, "needs three numbers [x, y, z], not " + std::to_string(place.size()));
  }
  for (const double coordinate : place) {
    if (IsFinite(coordinate) && std::abs(coordinate) > limits::kMaxCoordinate) {
      Note(field, "is further out than a world reaches; check its unit");
    }
  }
}

void FieldChecker::Rotation(const char* field, const std::vector<float>& rotation) {
  if (!rotation.empty() && rotation.size() != 4) {
    Note(field, "needs a quaternion [x, y, z, w], not " + std::to_string(rotation.size()) + " numbers");
  } else if (std::count(rotation.begin(), rotation.end(), 0.0F) == 4) {
    Note(field, "is all zeros; no rotation is [0, 0, 0, 1]");
  }
}

void FieldChecker::Scale(const char* field, const std::vector<float>& scale) {
  if (!scale.empty() && scale.size() != 3) {
    Note(field, "needs three numbers [x, y, z], not " + std::to_string(scale.size()));
  }
}

void FieldChecker::NamedValues(const char* field, const events::Map<events::Value>& values) {
  for (const auto& [name, value] : values) {
    Name(field, name);
    if (name.empty()) {
      Note(field, "has a value without a name");
    }
  }
}

void FieldChecker::Note(const char* field, const std::string& fault) {
  if (fault_.empty()) {
    fault_ = std::string(field) + ": " + fault;
  }
}

Result<> CheckEvent(const events::Event& event) {
  const Traits traits = TraitsOf(event);
  if (event.body_case() == events::Event::BodyCase::not_set) {
    return Invalid("the event has no type; give it one, as with mutable_instance_removed()");
  }
  if (traits.verb == Verb::kOther) {
    return Invalid(std::string(traits.name) + " is the service's to write, not a shard's");
  }
  if (traits.of_level && event.level.empty()) {
    return Invalid(std::string("level: is missing, and ") + traits.name + " needs one");
  }
  FieldChecker checker;
  checker.Name("level", event.level);
  checker.Name("player", event.player);
  if (!checker.Fault().empty()) {
    return Invalid(checker.Fault());
  }
  CheckBody(event, checker);
  if (!checker.Fault().empty()) {
    return Invalid(traits.name + ("." + checker.Fault()));
  }
  return {};
}

Result<> CheckOptions(const Options& options) {
  FieldChecker checker;
  checker.Needed("servers", options.servers.find_first_not_of(", ") != std::string::npos);
  checker.Needed("shard", !options.shard.empty());
  checker.Name("shard", options.shard);
  checker.Name("user", options.user);
  checker.Name("secret", options.secret);
  checker.Needed("on_error", options.on_error != nullptr);
  if (!checker.Fault().empty()) {
    return Invalid("Options::" + checker.Fault());
  }
  if (options.servers.find('@') != std::string::npos) {
    return Invalid("Options::servers: holds a login, which errors would show; give it as user and secret");
  }
  if (!IsWorldName(options.world)) {
    return Invalid("Options::world: \"" + options.world +
                   "\" is not a world's name; use a-z, 0-9, _ and -, starting with a letter or digit");
  }
  return {};
}

}  // namespace coppice::detail
