#pragma once

#include "operators/kit/pass.hpp"

// The Services that OVN's clients dial, and their addresses as OVN spells them.
namespace ovenbird::operators::ovn {

struct Listener {
  std::string name;
  std::string component;
  json::object selector;
  int port = 0;
  std::int64_t node_port = 0;  // None when 0.
  std::string published;       // Its remote, as the status has it.
  std::string condition;       // Of the step.
};

// Returns the Service's cluster IP, or nothing until it has one. Clients hold that address, so a Service that
// was deleted gets it back if it is still free.
std::string expose(Pass& pass, const Listener& listener);

// Of a Service. None when 0.
std::int64_t node_port_of(const Document& service);

// ssl:ADDRESS:PORT, or nothing without an address.
std::string remote(const std::string& address, std::int64_t port);
// One of a comma-separated list of remotes, or nothing.
std::string nth_remote(const std::string& remotes, int index);

}  // namespace ovenbird::operators::ovn
