#pragma once

#include <string>
#include <vector>

#include "service.h"

// Designs and states of any size, which travel in pages. These wait for the service.
namespace coppice::detail {

/// Cuts a design just where `coppice design push` does, so that both get one hash for it.
std::vector<events::Design> CutDesign(events::Design design);

/// Stores a design, and returns its hash. No world changes.
Result<std::string> StageDesign(Service& service, events::Design design);

/// Returns the answer to a request with all its pages joined.
Result<events::State> ReadState(Service& service, events::StateRequest request);

}  // namespace coppice::detail
