#pragma once

#include "kube/watch.hpp"
#include "network/api/api_object.hpp"
#include "network/api/pod_interface.hpp"
#include "operators/kit/document.hpp"

namespace ovenbird::operators::neutron {

// Keystone or Neutron has not done what was asked.
class OpenStackError : public network::InterfaceRefusal {
 public:
  OpenStackError(int its_status, const char* its_reason, std::string_view message)
      : InterfaceRefusal(its_reason, "{}", message), status(its_status) {}

  int status;  // 0 without an answer.
};

// Calls the one Neutron that an administrator has named, and its Keystone. No other URL is ever used, not
// even one from Keystone's catalog.
class OpenStackClient {
 public:
  struct Login {
    json::object auth;
    std::string whose;  // For messages.
  };

  // `neutron` may lack the name, if its namespace has only one.
  OpenStackClient(kube::Client& client, kube::Key neutron);

  // With a NeutronNetwork's own credentials.
  Task<Login> tenant_login(network::ApiObject neutron_network);
  // Only Neutron's own user may bind a port. It also works once a namespace's Secret is gone.
  Task<Login> service_login();

  Task<std::string> project_of(Login login);
  // The path is below /v2.0/. A failure is an OpenStackError.
  Task<Document> call(Login login, const char* method, std::string path, json::object body = {});

 private:
  struct Reply {
    int status = 0;
    Document body;
    std::string subject_token;
  };

  struct Token {
    std::string text;
    std::string project;
    // A refusal is kept too, so that many pods do not get an account locked.
    std::optional<OpenStackError> refusal;
    Deadline expires = Deadline::min();
    bool is_being_asked = false;
  };

  Document neutron() const;
  Task<Token> token_for(Login login);
  Task<Token> ask_keystone(Login login);
  Task<Reply> send(const char* service, std::string url, kube::Request request, std::string token);

  kube::Client& client_;
  kube::Key name_;
  kube::Store<network::ApiObject> neutrons_;
  kube::Watch watch_;
  // By a digest of the credentials.
  std::map<std::string, Token> tokens_;
  Signal answered_;
};

}  // namespace ovenbird::operators::neutron
