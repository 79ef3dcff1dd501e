#pragma once

// All of Coppice's client but the transports. docs/cpp.md is its manual.

#include "coppice/client.h"
#include "coppice/design.h"
