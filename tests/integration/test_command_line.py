"""A mistake ends with one clear message, before the host is touched."""

import pytest
from rig import OVENBIRD, attempt, run

OF_BOTH = {
    "--cluster-subnet=10.0.0.0/16": "--cluster-subnet",
    "--cluster-subnets=": "--cluster-subnets is empty",
    "--cluster-subnets=10.244.0.0": "such as 10.244.0.0/16/24",
    "--cluster-subnets=10.244.0.0/24/16": "the length of a node's part must be from 24 to 29",
    "--cluster-subnets=10.244.0.1/16/24": "did you mean 10.244.0.0/16?",
    "--cluster-subnets=100.64.0.0/14": (
        "--cluster-subnets 100.64.0.0/14 overlaps the join subnet 100.64.0.0/16; "
        "move it with --gateway-v4-join-subnet"
    ),
    "--k8s-service-cidrs=10.244.8.0/24": "overlaps --k8s-service-cidrs 10.244.8.0/24",
    "--k8s-service-cidrs=fd00::/112": "--cluster-subnets has no IPv6 range",
    "--gateway-v4-join-subnet=fd00::/64": "--gateway-v4-join-subnet: fd00::/64 is not an IPv4",
    "--kubeconfig=/no/such": "cannot read /no/such: No such file or directory",
    "--kubeconfig=/": "cannot read /: Is a directory",
    "--kubeconfig=": "found no kubeconfig and no service account",
    "--context=other": 'has no context named "other" (it has "test")',
    "--k8s-apiserver=ftp://127.0.0.1": "is not a URL such as",
    "--metrics-bind-address=9410": '--metrics-bind-address: "9410" is not an address and a port',
    "--log-level=loud": '--log-level: "loud"',
    "--log-level": "--log-level",
}
OF_THE_AGENT = {
    "--gateway-mode=both": '--gateway-mode: "both"',
    "--mtu=big": '--mtu: "big" is not a number from 576 to 65535',
    "--mtu=1443": "it can be 1442 at most",
    "--gateway-interface=eth9": '--gateway-interface "eth9" does not exist; this host has lo, ',
    "--gateway-interface=lo": "lo cannot be the uplink",
    "--gateway-interface=far": "the uplink far has no IPv4 address",
    "--healthz-bind-address=10256": '--healthz-bind-address: "10256" is not an address',
    "--gateway-vlanid=7": "eth0 has no device for that VLAN",
    "--encap-ip=192.0.2.9": "--encap-ip 192.0.2.9 is not an address of this host",
    "--cluster-subnets=192.0.0.0/16/24": "overlaps 192.0.2.0/24, the network of eth0",
    "--physical-networks=eth1": "\"eth1\" is not a network's name and a NIC's, such as",
    "--physical-networks=physnet:eth1": "physnet is the name of the gateway bridge's network",
    "--physical-networks=a:eth1,a:eth2": '"a" is listed twice',
    "--physical-networks=a:eth1,b:eth1": "a and b have the same NIC",
    "--node-name=Here": '--node-name: "Here" is not a Kubernetes name',
    "--cni-bin-dir=bin": '--cni-bin-dir: "bin" is not an absolute path',
    "--nb-address=nb.sock": "--nb-address",
}


def refusal(host, command):
    before = host.state()
    done = attempt(*command)
    assert (done.returncode, done.stdout) == (1, "")
    [message] = done.stderr.splitlines()
    assert message.startswith("ovenbird: ")
    assert host.state() == before
    return message


@pytest.mark.parametrize("flag", OF_BOTH | OF_THE_AGENT)
def test_the_agent_refuses(host, flag):
    assert (OF_BOTH | OF_THE_AGENT)[flag] in refusal(host, host.agent(flag))


def test_a_next_hop_has_to_be_on_a_bridged_uplinks_network(host):
    command = host.agent("--gateway-mode=shared", "--gateway-nexthop=198.51.100.1")
    assert "is not on the network of the uplink eth0" in refusal(host, command)


@pytest.mark.parametrize("flag", OF_BOTH)
def test_the_cluster_manager_refuses(host, flag):
    command = (*host.enter, OVENBIRD, "cluster-manager", f"--kubeconfig={host.kubeconfig}", flag)
    assert OF_BOTH[flag] in refusal(host, command)


RULE = "type filter hook input priority 0; iifname {} tcp dport 7000 drop"
TIED_TO_THE_NIC = {
    "ip address change 192.0.2.2/24 dev eth0 valid_lft 600 preferred_lft 600": (
        "eth0 has its address 192.0.2.2/24 on a lease, from DHCP or SLAAC"
    ),
    "ip route add 198.18.0.0/24 via 192.0.2.1 proto dhcp": "its route to 198.18.0.0/24 from DHCP",
    "ip address add 2001:db8::77/128 dev eth0": "eth0 has the further address 2001:db8::77/128",
    f"nft 'table inet mine {{ chain c {{ {RULE.format('eth0')}; }}; }}'": "table inet mine",
    f"""nft 'table ip mine {{ chain c {{ {RULE.format('"eth*"')}; }}; }}'""": "table ip mine",
    """nft 'table inet mine { set s { typeof iifname; elements = { "eth0" }; }; }'""": "inet mine",
    "iptables-legacy -A INPUT -i eth+ -j DROP": "eth0 is named in iptables-legacy",
    "mkdir -p /run/systemd/resolve /run/systemd/netif/links; "
    "echo DNS=192.0.2.1 >/run/systemd/netif/links/$(ip -o link show eth0 | cut -d: -f1)": (
        "eth0 has DNS servers in systemd-resolved"
    ),
}


@pytest.mark.parametrize("script", TIED_TO_THE_NIC, ids=TIED_TO_THE_NIC.values())
def test_a_nic_that_something_is_tied_to_is_only_routed_through(host, script):
    host.run("sh", "-ec", script)
    for mode in ("shared", "local"):
        message = refusal(host, host.agent(f"--gateway-mode={mode}"))
        assert TIED_TO_THE_NIC[script] in message
        assert "use gateway.mode=routed, or have netplan or NetworkManager make" in message
    with host.started() as agent:
        assert "in routed mode with the MTU 1400" in agent.log()


@pytest.mark.parametrize("links", ['"eth1"', '{ "eth0", "breth0" }'])
def test_a_rule_that_holds_in_the_bridge_too_is_no_obstacle(host, links):
    host.run("nft", f"table inet eth0 {{ chain eth0 {{ {RULE.format(links)}; }}; }}")
    with host.started("--gateway-mode=shared") as agent:
        assert "in shared mode" in agent.log()


def test_a_host_without_a_default_route_needs_its_uplink_named(host):
    host.run("ip", "route", "delete", "default")
    assert "name the uplink with --gateway-interface" in refusal(host, host.agent())
    with host.started("--gateway-interface=eth0") as agent:
        assert "on the uplink eth0, with tunnels from 192.0.2.2" in agent.log()


def test_a_metrics_address_that_the_host_lacks_ends_the_agent(host):
    # The agent locks this folder first, so that a second agent hears of the first, not of its port.
    (host.disk / "run-dir").mkdir()
    message = refusal(host, host.agent("--metrics-bind-address=192.0.2.9:9410"))
    assert "cannot listen on 192.0.2.9:9410" in message


def test_a_damaged_kubeconfig_is_named_but_not_shown(host):
    host.kubeconfig.write_text("users:\n- user: {token: 'SECRET\n")
    message = refusal(host, host.agent())
    assert f"kubeconfig {host.kubeconfig} is not valid YAML" in message
    assert "SECRET" not in message


def test_without_a_mistake_the_agent_starts_and_a_second_one_is_refused(host):
    before = host.state()
    with host.started() as agent:
        assert host.state() != before
        assert "another node agent is running" in attempt(*host.agent()).stderr
        agent.process.terminate()
        assert agent.status() == 0


def test_a_host_is_not_cleaned_under_its_agent_or_by_a_guess(host):
    assert "--switch chart or --switch host" in refusal(host, host.cleaner())
    with host.started():
        assert "node agent is running" in attempt(*host.cleaner("--switch=chart")).stderr


@pytest.mark.parametrize("owner", ["chart", "host"])
def test_cleaning_changes_nothing_on_a_host_that_never_had_an_agent(host, owner):
    host.run("ip", "tuntap", "add", "br-int", "mode", "tap")
    (host.disk / "run-dir").mkdir()
    before = host.state()
    run(*host.cleaner(f"--switch={owner}"))
    assert host.state() == before


def test_the_uplink_is_told_from_a_link_whose_bridge_would_have_the_same_name(host):
    bridge, twins = "brens1f0np0.100", ["ens1f0np0.1001", "ens1f0np0.1002"]
    host.run("ip", "link", "add", twins[0], "type", "veth", "peer", "name", twins[1])
    host.run("ip", "tuntap", "add", bridge, "mode", "tap")
    for link in (bridge, *twins):
        host.run("ip", "link", "set", link, "address", "02:00:00:00:00:01", "up")
    for number, uplink in enumerate(twins, 2):
        address = f"198.51.100.{number}/32"
        host.run("ip", "link", "set", bridge, "alias", f"bridge of {uplink}")
        host.run("ip", "address", "add", address, "dev", bridge)
        host.run(OVENBIRD, "release-uplink")
        assert address in host.run("ip", "address", "show", uplink)


@pytest.mark.parametrize("words", [[], ["nod"]])
def test_a_missing_command_points_to_the_help(host, words):
    assert refusal(host, (*host.enter, OVENBIRD, *words)).endswith("see --help")


def test_the_help_shows_flags_with_their_defaults():
    [line] = [
        line
        for line in run(OVENBIRD, "cluster-manager", "--help").splitlines()
        if "--cluster-subnets" in line
    ]
    assert "10.244.0.0/16/24" in line
