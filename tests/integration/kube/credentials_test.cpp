#include <gmock/gmock.h>

#include "integration/kube/api.hpp"

namespace ovenbird::kube {
namespace {

using namespace support;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class Login : public Api {
 protected:
  // The user that the server takes the client for, or the error.
  std::string who(Client& client) {
    try {
      const json::object review =
          finish(loop, client.create("/apis/authentication.k8s.io/v1/selfsubjectreviews", {}));
      return find_text(review, {"status", "userInfo", "username"});
    } catch (const Error& error) {
      return error.what();
    }
  }
  std::string who(const Config& config) {
    Client client(loop, config);
    return who(client);
  }

  // The plugin prints the file `answer`, and notes each run.
  Config with_plugin() {
    Config config = plane.config("");
    config.user.exec = {
        .arguments = {files.write("plugin",
                                  "#!/bin/sh\necho \"$KUBERNETES_EXEC_INFO\" >>\"$RUNS\"\ncat \"$1\"\n"),
                      files / "answer"},
        .environment = {{"RUNS", files.write("runs", "")}},
        .api_version = "client.authentication.k8s.io/v1"};
    return config;
  }
  void answer(const json::object& status) {
    files.write("answer", json::serialize(json::object{{"status", status}}));
  }
  int plugin_runs() const { return count(read_file(files / "runs"), "ExecCredential"); }

  Folder files;
};

TEST_F(Login, TrustsOnlyTheGivenAuthority) {
  Config config = plane.config();
  config.server.authority = {.data = read_file(plane.folder / "ca.crt")};
  EXPECT_EQ(who(config), "admin");
  config.server.authority = {.path = plane.folder / "other-ca.crt"};
  EXPECT_THAT(who(config), HasSubstr("certificate problem"));
  config.server.authority = {};
  EXPECT_THAT(who(config), HasSubstr("certificate problem"));
  config.server.skip_verification = true;
  EXPECT_EQ(who(config), "admin");
}

TEST_F(Login, ChecksTheServersName) {
  Config config = through_relay();
  EXPECT_EQ(who(config), "admin");
  for (const char* name : {"", "other.test"}) {
    config.server.tls_name = name;
    EXPECT_THAT(who(config), HasSubstr("no alternative certificate subject name matches"));
  }
}

TEST_F(Login, PresentsAClientCertificate) {
  Config config = plane.config("");
  config.user.certificate = {.data = read_file(plane.folder / "carol.crt")};
  config.user.key = {.data = read_file(plane.folder / "carol.key")};
  EXPECT_EQ(who(config), "carol");
}

TEST_F(Login, PicksUpARenewedCertificateOnceTheOldOneIsRefused) {
  Config config = plane.config("");
  const auto install = [&](const std::string& name) {
    config.user.certificate.path = files.write("crt", read_file(plane.folder / (name + ".crt")));
    config.user.key.path = files.write("key", read_file(plane.folder / (name + ".key")));
  };
  install("stranger");
  Client client(loop, config);
  EXPECT_THAT(who(client), HasSubstr("401"));
  install("carol");
  EXPECT_EQ(who(client), "carol");
}

TEST_F(Login, FollowsARotatedTokenFile) {
  Config config = plane.config("");
  config.user.token_file = files.write("token", "alice-token\n");
  Client client(loop, config);
  EXPECT_EQ(who(client), "alice");
  files.write("token", "bob-token");
  EXPECT_EQ(who(client), "bob");
  files.write("token", "revoked");
  EXPECT_EQ(who(client), "the API server answered 401: Unauthorized");
}

// The server closes the connection after a 401, which races with the answer's body and the next request.
TEST_F(Login, EveryRefusalIsSeenAsOneAndTheNextRequestWorks) {
  Config config = plane.config("");
  config.user.token_file = files / "token";
  Client client(loop, config);
  for (int i = 0; i < 50; ++i) {
    files.write("token", "revoked");
    ASSERT_EQ(who(client), "the API server answered 401: Unauthorized");
    files.write("token", "alice-token");
    ASSERT_EQ(who(client), "alice");
  }
}

TEST_F(Login, Impersonates) {
  Config config = plane.config();
  config.user.impersonation_headers = {"Impersonate-User: dave"};
  EXPECT_EQ(who(config), "dave");
}

TEST_F(Login, RunsAnExecPluginAgainOnlyWhenItsAnswerHasExpired) {
  Client client(loop, with_plugin());
  answer({{"token", "alice-token"}, {"expirationTimestamp", "2001-01-01T00:00:00Z"}});
  EXPECT_EQ(who(client), "alice");
  answer({{"token", "bob-token"}, {"expirationTimestamp", "9999-01-01T00:00:00Z"}});
  EXPECT_EQ(who(client), "bob");
  EXPECT_EQ(who(client), "bob");
  EXPECT_EQ(plugin_runs(), 2);
}

TEST_F(Login, RunsAnExecPluginAgainAfterA401) {
  Config config = with_plugin();
  // It answers with a revoked token first, and with a certificate the next time.
  files.write("plugin", "#!/bin/sh\ncat \"$1\"\nmv \"$1.next\" \"$1\" || true\n");
  answer({{"clientCertificateData", read_file(plane.folder / "carol.crt")},
          {"clientKeyData", read_file(plane.folder / "carol.key")}});
  files.write("answer.next", read_file(files / "answer"));
  answer({{"token", "revoked"}});
  EXPECT_EQ(who(config), "carol");
}

TEST_F(Login, TellsAnExecPluginOfTheClusterIfItAsks) {
  Config config = with_plugin();
  config.user.exec->wants_cluster_info = true;
  answer({{"token", "alice-token"}});
  EXPECT_EQ(who(config), "alice");
  EXPECT_EQ(find_text(parse_object(read_file(files / "runs")), {"spec", "cluster", "server"}),
            config.server.url);
}

TEST_F(Login, ReportsAFailingExecPluginAndRecovers) {
  Config config = with_plugin();
  Client client(loop, config);
  EXPECT_THAT(who(client), ContainsRegex("exec plugin failed: .* exited with status 1: cat: "));
  answer({});
  EXPECT_THAT(who(client), HasSubstr("neither a token nor a certificate"));
  answer({{"token", "alice-token"}});
  EXPECT_EQ(who(client), "alice");

  config.user.exec->arguments = {files / "absent"};
  config.user.exec->install_hint = "Install it\nfirst.";
  EXPECT_THAT(who(config), HasSubstr("No such file or directory; Install it first."));
}

}  // namespace
}  // namespace ovenbird::kube
