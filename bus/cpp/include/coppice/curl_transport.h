#pragma once

#include <memory>
#include <string>

#include "coppice/transport.h"

namespace coppice {

/// Returns a transport for http:// and https:// servers, which clients may share. Link coppice::curl.
///
/// `ca_file` names a PEM file of certificates to trust in place of the system's.
std::shared_ptr<Transport> MakeCurlTransport(std::string ca_file = {});

}  // namespace coppice
