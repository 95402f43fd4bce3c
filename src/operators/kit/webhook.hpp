#pragma once

#include "base/log.hpp"
#include "operators/kit/https_server.hpp"
#include "operators/kit/pass.hpp"

namespace ovenbird::operators {

// The one admission check that a CRD cannot make: that a PriorityClass exists. Every replica serves it.
class Webhook {
 public:
  // `key` names the Service, the Secret with the certificate and the ValidatingWebhookConfiguration.
  Webhook(kube::Client& client, kube::Key key, const SocketAddress& address,
          const std::vector<KindDefinition>& kinds);

 private:
  Task<> keep_certificate();
  Task<> publish_certificate();
  Task<std::string> review(std::string body);

  kube::Client& client_;
  kube::Key key_;
  const std::vector<KindDefinition>& kinds_;
  HttpsServer server_;
  log::LastError last_error_{"publishing the webhook's certificate"};
};

}  // namespace ovenbird::operators
