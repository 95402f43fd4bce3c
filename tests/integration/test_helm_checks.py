"""Values that cannot work are refused when the chart is rendered, and no others."""

import json
import shutil
import socket

import pytest
from rig import CHART, attempt, helm_template, run

DUAL = "clusterSubnets={10.244.0.0/16/24,fd00:10:244::/48/64}"


def rendering(settings):
    flags = (f"--set={each}" for each in ["apiServer=https://192.0.2.1:6443", *settings.split()])
    return helm_template(*flags)


REFUSALS = {
    "clusterSubnets={10.244.0.0/33}": 'clusterSubnets: "10.244.0.0/33" is not a range',
    "clusterSubnets={10.244.1.0/16/24}": "host bits set; did you mean 10.244.0.0/16?",
    "clusterSubnets={fd00:1::1/48}": "host bits set; did you mean fd00:1::/48?",
    "clusterSubnets={10.244.0.0/16/30}": "a node's part must be from 16 to 29",
    "clusterSubnets={fd00::/112}": "must be from 112 to 125, as in fd00::/112/120",
    "clusterSubnets={10.244.0.0/16,10.244.8.0/22}": "10.244.8.0/22 overlaps 10.244.0.0/16",
    "clusterSubnets={10.100.0.0/16}": "overlaps 10.96.0.0/12 of Services (from the default",
    "serviceCIDRs={300.1.1.0/24}": 'serviceCIDRs: "300.1.1.0/24" is not a range',
    "serviceCIDRs={10.0.0.0/8}": "10.244.0.0/16 overlaps 10.0.0.0/8 of serviceCIDRs",
    "serviceCIDRs={fd00:96::/112}": "serviceCIDRs: fd00:96::/112 is IPv6, but no pod range is",
    "internalSubnets.join.v6=10.1.0.0/16": "internalSubnets.join.v6: 10.1.0.0/16 is of the other",
    "internalSubnets.masquerade.v4=169.254.169.0/30": "169.254.169.0/30 is too small",
    f"{DUAL} internalSubnets.transit.v6=fd00::/16": "set internalSubnets.transit.v6 to a range",
    f"{DUAL} mtu=1279": "mtu: 1279 is below the 1280 that IPv6 needs",
    "apiServer=tcp://192.0.2.1:6443": 'apiServer: "tcp://192.0.2.1:6443" is not an http',
    "apiServer=https://2001:db8::1:6443": "is not an http or https URL",
    "apiServer=https://me:secret@192.0.2.1": "apiServer: the URL has a user name in it",
    "apiServer=https://kubernetes.default.svc.cluster.local:443": "is the API server's Service",
    f"{DUAL} serviceCIDRs={{fd00:96::/112}} apiServer=https://[fd00:96::1]": "in the Service range",
    "gateway.nextHops={192.0.2.1/24}": 'gateway.nextHops: "192.0.2.1/24" is not an IP address',
    "gateway.nextHops={192.0.2.1,192.0.2.2}": "give one router for each family",
    "node.metricsPort=9411": "clusterManager.metricsPort: the hosts' TCP port 9411 is also that of",
    "egressIP.probePort=10256": "is also that of node.healthzPort",
    "node.healthzPort=10250": "is also that of the kubelet's API",
}


@pytest.mark.parametrize("settings", REFUSALS)
def test_the_chart_refuses(settings):
    done = attempt(*rendering(settings))
    assert done.returncode == 1
    assert REFUSALS[settings] in done.stderr


@pytest.mark.parametrize(
    "settings",
    [
        # What is not in use cannot clash.
        "mtu=576 internalSubnets.join.v6=fd97::1/64 node.healthzPort=0 node.metricsPort=10256"
        " egressIP.timeoutSeconds=0 egressIP.probePort=9411",
        # Ranges may touch, and a name may begin as the Service's does.
        "clusterSubnets={10.96.0.0/16/16,10.97.0.0/29/29} serviceCIDRs={10.97.0.8/29}"
        " apiServer=https://kubernetes.example.org/prefix/",
        # These begin with the same bits as 10.244.0.0/16 and 100.64.0.0/16.
        "clusterSubnets={af4::/16,6440::/16,10.244.0.0/16} mtu=1280"
        " apiServer=http://[2001:db8::1]:8080 gateway.nextHops={fe80::1,192.0.2.1}",
    ],
)
def test_the_chart_takes_what_the_programs_take(settings):
    assert "name: ovenbird-node" in run(*rendering(settings))


def test_a_bad_value_does_not_stop_an_uninstall():
    assert "clean-host" in run(*rendering("podNetwork.uninstall=true clusterSubnets={10.0.0.0/33}"))


def bits(text):
    try:
        packed = socket.inet_pton(socket.AF_INET6 if ":" in text else socket.AF_INET, text)
    except OSError:
        return ""
    return "".join(f"{byte:08b}" for byte in packed)


def test_addresses_are_read_as_the_c_library_reads_them(tmp_path):
    texts = ["", "0.0.0.0", "255.249.199.9", "256.0.0.1", "1.2.3", "1.2.3.4.5", "01.2.3.4"]
    texts += ["1.2.3.4\n", ":", ":::", "::1%eth0", "[::1]"]
    # Every place for "::", with too few groups and too many, and with good and bad last ones.
    for count in range(10):
        for last in ([], ["1.2.3.4"], ["1.2.3"], ["12345"], ["g"], [""], ["1.2.3.4", "0"]):
            groups = ["FD00", "0", "08", "a", "0b1", "1e3", "ffff", "0010", "9"][:count] + last
            texts.append(":".join(groups))
            for at in range(len(groups) + 1):
                texts.append(":".join(groups[:at]) + "::" + ":".join(groups[at:]))

    (tmp_path / "templates").mkdir()
    shutil.copy(CHART / "Chart.yaml", tmp_path)
    shutil.copy(CHART / "templates/_addresses.tpl", tmp_path / "templates")
    (tmp_path / "values.yaml").write_text(json.dumps({"texts": texts}))
    (tmp_path / "templates/bits.yaml").write_text(
        "{{ $all := dict }}"
        '{{ range .Values.texts }}{{ $_ := set $all . (include "ovenbird.bits" .) }}{{ end }}'
        "{{ toJson $all }}"
    )
    output = run(*helm_template(chart=tmp_path))
    assert json.loads(output[output.index("{") :]) == {text: bits(text) for text in texts}
