#pragma once

#include <memory>
#include <string>

#include "coppice/transport.h"

namespace coppice {

/// Returns a transport for nats:// and tls:// servers, which clients may share. Link coppice::nats.
///
/// `ca_file` names a PEM file of certificates to trust. With one, every connection must use TLS.
std::shared_ptr<Transport> MakeNatsTransport(std::string ca_file = {});

}  // namespace coppice
