#pragma once

#include <map>

#include "base/loop.hpp"
#include "inspect/path.hpp"
#include "ovsdb/connection.hpp"

// Questions to the node's Open vSwitch and OVN daemons. Nothing here changes them.
namespace ovenbird::inspect {

// A JSON-RPC session, which is opened by its first call.
class Daemon {
 public:
  Daemon(Loop& loop, std::string name, ovsdb::Remote remote, Duration timeout = 5s);

  Document call(std::string_view method, const json::array& parameters);

 private:
  Loop& loop_;
  std::string name_;
  ovsdb::Remote remote_;
  Duration timeout_;
  std::shared_ptr<ovsdb::Connection> connection_;
};

class Tables {
 public:
  // Takes the parameters of the method `transact`.
  using Transact = std::function<Document(const json::array&)>;

  Tables(Transact transact, std::string database)
      : transact_(std::move(transact)), database_(std::move(database)) {}

  // The rows, with a map as an object, a UUID as text, and a set of one as its element. They are read once.
  const std::vector<Document>& select(const std::string& table, const std::vector<std::string>& columns,
                                      const json::array& condition = {});

 private:
  Transact transact_;
  std::string database_;
  std::map<std::string, std::vector<Document>> selected_;
};

Tables::Transact transact_on(Daemon& server);
// On the Southbound database of this node's OVNChassis, which leaves its address and its certificate in that
// folder.
Tables::Transact transact_as_chassis(std::string folder);

// The elements of a set.
std::vector<std::string> elements(const Document& column);

template <class F>
Document find_row(const std::vector<Document>& rows, F is_wanted) {
  const auto found = std::ranges::find_if(rows, is_wanted);
  return found != rows.end() ? *found : Document();
}

}  // namespace ovenbird::inspect
