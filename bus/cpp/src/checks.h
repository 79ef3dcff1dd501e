#pragma once

#include "coppice/client.h"

namespace coppice::detail {

/// Finds the faults that the schema's options describe. The service finds the rest, and refuses just that call.
Result<> CheckEvent(const events::Event& event);

Result<> CheckOptions(const Options& options);

}  // namespace coppice::detail
