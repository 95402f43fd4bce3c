#include <gmock/gmock.h>

#include "kube/config.hpp"
#include "support/support.hpp"

namespace ovenbird::kube {
namespace {

using namespace support;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;

constexpr const char* kPem = "-----BEGIN X-----\nAAAA\n-----END X-----\n";
constexpr const char* kEncodedPem = "LS0tLS1CRUdJTiBYLS0tLS0KQUFBQQotLS0tLUVORCBYLS0tLS0K";

class Kubeconfig : public ::testing::Test {
 protected:
  static std::string document(const std::string& cluster, const std::string& user) {
    return "current-context: main\n"
           "contexts: [{name: main, context: {cluster: c, user: u}}]\n"
           "clusters: [{name: c, cluster: {" +
           cluster + "}}]\nusers: [{name: u, user: {" + user + "}}]\n";
  }
  static std::string with_user(const std::string& user) { return document("server: 'https://a'", user); }
  static std::string with_cluster(const std::string& more) { return document("server: a, " + more, ""); }

  Config load(const std::string& text) {
    source.kubeconfig = folder.write("deep/config", text);
    return load_config(source);
  }
  std::string error(const std::string& text) {
    return error_of([&] { load(text); });
  }
  std::string error() {
    return error_of([&] { load_config(source); });
  }

  Folder folder;
  ConfigSource source{.service_account_folder = folder / "account"};
  Variable no_list{"KUBECONFIG", nullptr};
  Variable no_host{"KUBERNETES_SERVICE_HOST", nullptr};
  Variable home{"HOME", folder.path().c_str()};
};

TEST_F(Kubeconfig, DecodesEmbeddedFiles) {
  const std::string data = kEncodedPem;
  const Config config = load(document(
      "server: 'https://a:6443/', tls-server-name: b, proxy-url: 'http://p', certificate-authority-data: " +
          data,
      "client-certificate-data: " + data + ", client-key-data: " + data));
  EXPECT_EQ(config.server.url, "https://a:6443");
  EXPECT_EQ(config.server.tls_name, "b");
  EXPECT_EQ(config.server.proxy, "http://p");
  for (const Pem& pem : {config.server.authority, config.user.certificate, config.user.key})
    EXPECT_EQ(pem.data, kPem);
}

TEST_F(Kubeconfig, FindsRelativeFilesBesideItself) {
  const std::string authority = folder.write("deep/pki/ca", kPem);
  const std::string absolute = folder.write("key", kPem);
  const std::string token = folder.write("deep/token", "t");
  const Config config =
      load(document("server: a, certificate-authority: pki/ca",
                    "tokenFile: token, client-certificate: pki/ca, client-key: " + absolute));
  EXPECT_EQ(config.server.authority.path, authority);
  EXPECT_EQ(config.user.key.path, absolute);
  EXPECT_EQ(config.user.token_file, token);
}

TEST_F(Kubeconfig, ReadsTokensAndImpersonation) {
  const User user = load(with_user(R"(token: "abc\n", as: dave, as-groups: [x, y])")).user;
  EXPECT_EQ(user.token, "abc");
  EXPECT_THAT(user.impersonation_headers,
              ElementsAre("Impersonate-User: dave", "Impersonate-Group: x", "Impersonate-Group: y"));
}

TEST_F(Kubeconfig, ReadsAnExecPlugin) {
  const auto plugin = [&](const std::string& command) {
    return load(with_user("exec: {apiVersion: v1, args: [get, 7], env: [{name: A, value: b}], command: " +
                          command + "}"))
        .user.exec.value();
  };
  EXPECT_THAT(plugin("aws").arguments, ElementsAre("aws", "get", "7"));
  EXPECT_THAT(plugin("aws").environment, ElementsAre(Pair("A", "b")));
  EXPECT_EQ(plugin("bin/login").arguments.front(), folder / "deep/bin/login");
}

TEST_F(Kubeconfig, IsReadAsWindowsSavesIt) {
  std::string utf8 = "\xef\xbb\xbf";
  std::string utf16 = "\xff\xfe";
  for (const char c : with_user("token: abc")) {
    for (const char saved : c == '\n' ? std::string("\r\n") : std::string(1, c)) {
      utf8 += saved;
      utf16 += {saved, '\0'};
    }
  }
  for (const std::string& text : {utf8, utf16}) EXPECT_EQ(load(text).user.token, "abc");
}

TEST_F(Kubeconfig, SendsNoCredentialsOverPlainHttp) {
  EXPECT_EQ(load(document("server: 'http://a'", "token: abc")).user.token, "");
}

TEST_F(Kubeconfig, FlagsChooseTheContextAndTheServer) {
  const std::string text = R"(
    {"current-context": "one",
     "contexts": [{"name": "one", "context": {"cluster": "a"}},
                  {"name": "two", "context": {"cluster": "b", "namespace": "n"}}],
     "clusters": [{"name": "a", "cluster": {"server": "a"}}, {"name": "b", "cluster": {"server": "b"}}]})";
  EXPECT_EQ(load(text).server.url, "https://a");
  EXPECT_EQ(load(text).default_namespace, "default");
  source.context = "two";
  EXPECT_EQ(load(text).server.url, "https://b");
  EXPECT_EQ(load(text).default_namespace, "n");
  source.server = "[fd00::1]:6443";
  EXPECT_EQ(load(text).server.url, "https://[fd00::1]:6443");
  source.context = "three";
  EXPECT_THAT(error(text), HasSubstr(R"(has no context named "three" (it has "one", "two"))"));
}

TEST_F(Kubeconfig, InAListTheFirstToDefineANameWinsWhole) {
  const std::string token = folder.write("first/token", "t");
  const std::string first = folder.write("first/config", "users: [{name: u, user: {tokenFile: token}}]");
  const std::string second = folder.write("second", document("server: second", "token: second"));
  const std::string third =
      folder.write("third", "current-context: other\nclusters: [{name: c, cluster: {server: third}}]");
  const std::string list =
      folder / "absent" + "::" + folder.write("empty", "") + ":" + first + ":" + second + ":" + third;
  const Variable variable("KUBECONFIG", list.c_str());
  const Config config = load_config(source);
  EXPECT_EQ(config.server.url, "https://second");
  EXPECT_EQ(config.user.token_file, token);
  EXPECT_EQ(config.user.token, "");
}

TEST_F(Kubeconfig, EachSourceGivesWayToTheNext) {
  EXPECT_THAT(error(), HasSubstr("found no kubeconfig and no service account"));
  folder.write(".kube/config", document("server: home", ""));
  EXPECT_EQ(load_config(source).server.url, "https://home");

  const std::string token = folder.write("account/token", "t");
  const std::string authority = folder.write("account/ca.crt", kPem);
  folder.write("account/namespace", "ovenbird\n");
  EXPECT_THAT(error(), HasSubstr("KUBERNETES_SERVICE_HOST is not set"));
  const Variable host("KUBERNETES_SERVICE_HOST", "fd00::1");
  const Variable port("KUBERNETES_SERVICE_PORT", "443");
  const Config in_cluster = load_config(source);
  EXPECT_EQ(in_cluster.server.url, "https://[fd00::1]:443");
  EXPECT_EQ(in_cluster.server.authority.path, authority);
  EXPECT_EQ(in_cluster.user.token_file, token);
  EXPECT_EQ(in_cluster.default_namespace, "ovenbird");

  const Variable list("KUBECONFIG", (folder / "listed").c_str());
  EXPECT_THAT(error(), HasSubstr("none of the kubeconfig files in KUBECONFIG="));
  folder.write("listed", document("server: listed", ""));
  EXPECT_EQ(load_config(source).server.url, "https://listed");
  EXPECT_EQ(load(document("server: named", "")).server.url, "https://named");
}

TEST_F(Kubeconfig, EachMistakeIsNamedWithItsFile) {
  const std::string pem = kEncodedPem;
  const std::vector<std::pair<std::string, const char*>> mistakes = {
      {"", "is empty"},
      {"contexts: [{name: a}]", R"(sets no current-context; choose one with --context (it has "a"))"},
      {"users:\n- user:\n\ttoken: a\n  name: u", "indented with a tab"},
      {"kind:\u00a0Config\nusers: []", "a no-break space"},
      {"```yaml\nkind: Config\n```", "a Markdown code fence"},
      {"current-context: a\nclusters: [{name: c, cluster: {server: a}}]\n"
       "contexts: [{name: a, context: {cluster: c, namespace: my/shop}}]",
       R"(has the namespace "my/shop")"},
      {"a: b\n c: d", "is not valid YAML: line 2"},
      {"just text", "the file must be a mapping"},
      {"clusters: {}", "has a clusters that is not a list"},
      {"users: [{name: u}, {name: u}]", R"(has two users named "u")"},
      {"current-context: a\ncontexts: [{name: a, context: {cluster: b}}]", R"(has no cluster named "b")"},
      {document("", ""), R"(cluster "c" has no server)"},
      {document("server: [a]", ""), "has a server that is not a string"},
      {with_cluster("insecure-skip-tls-verify: maybe"), "neither true nor false"},
      {with_cluster("insecure-skip-tls-verify: true, certificate-authority-data: " + pem), "keep one"},
      {with_cluster("certificate-authority: absent"), "absent: No such file or directory"},
      {with_cluster("certificate-authority: config"), "not in PEM form"},
      {with_cluster("certificate-authority-data: DATA+OMITTED!"), "not base64"},
      {with_user("client-key-data: " + pem), "needs both a client-certificate and a client-key"},
      {with_user("tokenFile: absent"), "has a bad tokenFile"},
      {with_user("auth-provider: {name: oidc}"), "use an exec plugin"},
      {with_user("username: a, password: b"), "has only a password"},
      {with_user(R"(as: "a\nB: c")"), "line break"},
      {with_user("exec: {apiVersion: v1}"), "has no command"},
      {with_user("exec: {command: a}"), "has no apiVersion"},
      {with_user("exec: {command: a, apiVersion: v1, args: [a: b]}"),
       "has an item of args that is not a string"},
      {with_user("exec: {command: a, interactiveMode: Always}"), "needs a terminal"},
  };
  for (const auto& [text, message] : mistakes) {
    EXPECT_THAT(error(text),
                AllOf(HasSubstr(folder / "deep/config"), HasSubstr(message), Not(HasSubstr("\n"))));
  }
  EXPECT_THAT(error(document("server: 'ftp://a'", "")), HasSubstr("is not a URL such as"));
  source.kubeconfig = folder.path();
  EXPECT_THAT(error(), HasSubstr("Is a directory"));
}

TEST_F(Kubeconfig, NoMessageShowsASecret) {
  for (const std::string& text : {
           with_user("token: [SECRET]"),
           with_user("token: *SECRET"),
           with_user(R"(token: "\SECRET")"),
           with_user("token: 'SECRET"),
           with_user("password: SECRET"),
           with_user("client-key-data: SECRET!"),
           with_user("client-key-data: SECRETAA"),
           with_user("client-key: LS0tLS1CRUdJTiSECRET"),
           with_user(R"(client-key: "-----BEGIN PRIVATE KEY-----\nSECRET")"),
           with_user("tokenFile: eyJhbGciOiSECRET"),
           document("server: 'https://admin:SECRET@a'", ""),
           document("server: 'ftp://admin:SECRET@a'", ""),
           std::string("SECRET"),
       }) {
    EXPECT_THAT(error(text), AllOf(Not("no error"), Not(HasSubstr("SECRET")))) << text;
  }
}

}  // namespace
}  // namespace ovenbird::kube
