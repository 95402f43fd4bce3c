{{/* An OVNChassis's fabric. */}}

{{/* It takes its description. */}}
{{- define "ovenbird.schema.device" -}}
description: {{ quote . }}
type: string
maxLength: 15
pattern: ^[a-zA-Z0-9_.-]{1,15}$
{{- end }}

{{/* It takes the fields that the rule reads. All rules are on the fabric itself, whose type a stored one is sure to have. */}}
{{- define "ovenbird.cel.fabricSpared" -}}
{{ include "ovenbird.cel.mistyped" . }} || {{ include "ovenbird.cel.unchangedAt" . }}
{{- end }}

{{- define "ovenbird.schema.fabric" -}}
{{- $lastTable := 4294967295 -}}
description: A BGP underlay. Not supported. While it is set, the operator writes nothing for this OVNChassis, and a condition says so.
type: object
required: [uplinks]
properties:
  uplinks:
    description: The links to the fabric's routers.
    type: array
    minItems: 1
    maxItems: 4
    x-kubernetes-list-type: atomic
    items:
      type: object
      required: [interface, bridge]
      properties:
        interface:
          {{- include "ovenbird.schema.device" "The node's network interface." | nindent 10 }}
        bridge:
          {{- include "ovenbird.schema.device" "The Open vSwitch bridge for it, other than br-int." | nindent 10 }}
  vrf:
    description: The VRF that holds the uplinks and the loopback addresses.
    type: object
    properties:
      name:
        {{- include "ovenbird.schema.device" "Its device. When unset, fabric." | nindent 8 }}
      table:
        {{- include "ovenbird.schema.between" (list "Its routing table. When unset, 100." 1 $lastTable) | nindent 8 }}
  mtu:
    {{- include "ovenbird.schema.between" (list "The uplinks' MTU. When unset, 9000." 1280 9216) | nindent 4 }}
  nodes:
    description: Each node's identity in BGP.
    type: array
    maxItems: 1000
    x-kubernetes-list-type: atomic
    items:
      type: object
      required: [name, asn]
      properties:
        name:
          {{- include "ovenbird.schema.objectName" "The Node's name." | nindent 10 }}
        asn:
          {{- include "ovenbird.schema.between" (list "Its private autonomous system number." 4200000000 4294967294) | nindent 10 }}
        loopbackIPv4:
          description: Its IPv4 address in the VRF.
          type: string
          format: ipv4
          maxLength: 15
          pattern: ^{{ include "ovenbird.regex.ipv4" . }}$
        loopbackIPv6: {description: Its IPv6 address in the VRF., type: string, format: ipv6, maxLength: 45}
  announceableRanges:
    description: The networks whose addresses may be advertised.
    type: array
    maxItems: 64
    {{- /* The rules for nodes need a set that is always there. */}}
    x-kubernetes-list-type: set
    default: []
    items: {type: string, format: cidr, maxLength: 43, pattern: "^([0-9.]+|[0-9a-fA-F:]+)/[0-9]+$"}
  {{- range $field, $verb := dict "advertiseVRFIDs" "are advertised to" "learnVRFIDs" "are learned from" }}
  {{ $field }}:
    description: The VRFs whose routes {{ $verb }} the fabric.
    type: array
    maxItems: 8
    x-kubernetes-list-type: atomic
    items:
      {{- include "ovenbird.schema.between" (list "A VRF's routing table." 1 $lastTable) | nindent 6 }}
  {{- end }}
  bfd:
    description: How a dead link is detected.
    type: object
    properties:
      receiveIntervalMs:
        {{- include "ovenbird.schema.between" (list "How often packets are expected. When unset, 300." 10 60000) | nindent 8 }}
      transmitIntervalMs:
        {{- include "ovenbird.schema.between" (list "How often packets are sent. When unset, 300." 10 60000) | nindent 8 }}
      detectMultiplier:
        {{- include "ovenbird.schema.between" (list "After how many lost packets a link is dead. When unset, 3." 2 255) | nindent 8 }}
x-kubernetes-validations:
  - rule: >-
      {{ include "ovenbird.cel.fabricSpared" (list "uplinks" "vrf.name") }} ||
      self.uplinks.all(one, one.interface != self.?vrf.?name.orValue('fabric') && one.bridge != self.?vrf.?name.orValue('fabric') &&
        self.uplinks.exists_one(other, other.interface == one.interface) &&
        self.uplinks.exists_one(other, other.bridge == one.bridge) &&
        self.uplinks.all(other, other.bridge != one.interface))
    optionalOldSelf: true
    fieldPath: .uplinks
    message: two devices have one name; give each interface, each bridge and the VRF, which is fabric when unset, its own
  - rule: >-
      {{ include "ovenbird.cel.fabricSpared" (list "uplinks") }} || self.uplinks.all(each, each.bridge != 'br-int')
    optionalOldSelf: true
    fieldPath: .uplinks
    message: the bridge br-int is reserved, so choose another name
  - rule: >-
      {{ include "ovenbird.cel.fabricSpared" (list "vrf.name") }} || !self.?vrf.?name.orValue('').startsWith('ovnvrf')
    optionalOldSelf: true
    fieldPath: .vrf.name
    message: names that begin with ovnvrf are reserved for ovn-controller, so choose another
  - rule: >-
      {{ include "ovenbird.cel.fabricSpared" (list "vrf.table") }} || !(self.?vrf.?table.orValue(100) in [253, 254, 255])
    optionalOldSelf: true
    fieldPath: .vrf.table
    message: the tables 253 to 255 are reserved for the kernel, so choose another
  {{- range list "advertiseVRFIDs" "learnVRFIDs" }}
  - rule: >-
      {{ include "ovenbird.cel.fabricSpared" (list "vrf.table" .) }} ||
      !has(self.{{ . }}) || !(self.?vrf.?table.orValue(100) in self.{{ . }})
    optionalOldSelf: true
    fieldPath: .{{ . }}
    message: holds vrf.table, which is 100 when unset; remove that ID, or choose another table
  {{- end }}
  - rule: >-
      {{ include "ovenbird.cel.fabricSpared" (list "advertiseVRFIDs" "learnVRFIDs") }} ||
      !has(self.advertiseVRFIDs) || !has(self.learnVRFIDs) || self.advertiseVRFIDs.all(id, !(id in self.learnVRFIDs))
    optionalOldSelf: true
    message: an ID is in both advertiseVRFIDs and learnVRFIDs; remove it from one
  - rule: >-
      {{ include "ovenbird.cel.fabricSpared" (list "advertiseVRFIDs" "announceableRanges") }} ||
      size(self.?advertiseVRFIDs.orValue([])) == 0 || size(self.announceableRanges) > 0
    optionalOldSelf: true
    fieldPath: .advertiseVRFIDs
    message: advertising needs a range; add one to announceableRanges
  {{- /*
  Comparing 1000 nodes in pairs is beyond a rule's budget. Adding a list to a set drops its duplicates in one pass, and
  no range equals a node's value.
  */}}
  {{- range $field, $text := dict "name" "node.name" "asn" "string(node.asn)"
        "loopbackIPv4" "node.loopbackIPv4" "loopbackIPv6" "node.loopbackIPv6.lowerAscii()" }}
  - rule: >-
      {{ include "ovenbird.cel.fabricSpared" (list "nodes") }} || !has(self.nodes) ||
      [self.nodes.map(node, has(node.{{ $field }}), {{ $text }})].all(values,
        size(self.announceableRanges + values) == size(self.announceableRanges) + size(values))
    optionalOldSelf: true
    fieldPath: .nodes
    message: two nodes have the same {{ $field }}; give each its own
  {{- end }}
  {{- /*
  The zero bits at the end of the address must cover what the prefix leaves. In IPv6, $tail runs from the last digit
  that is not 0: its groups, its digits and that digit's bits are counted.
  */}}
  {{- $sizes := list }}
  {{- $size := 4294967296 }}
  {{- range until 33 }}{{ $sizes = append $sizes $size }}{{ $size = div $size 2 }}{{ end }}
  {{- $tail := "cidr.find('[1-9a-fA-F][0:]*/')" }}
  - rule: >-
      {{ include "ovenbird.cel.fabricSpared" (list "announceableRanges") }} ||
      self.announceableRanges.all(cidr, cidr.contains(':') ?
        {{ $tail }} == '' || int(cidr.split('/')[1]) +
          16 * (size({{ $tail }}.split(':')) + ({{ $tail }}.contains('::') ? 7 - size(cidr.split(':')) : -1)) +
          4 * (size({{ $tail }}.find('^.0*')) - 1) +
          ({{ $tail }}.matches('^8') ? 3 : {{ $tail }}.matches('^[4cC]') ? 2 :
            {{ $tail }}.matches('^[26aAeE]') ? 1 : 0) >= 128 :
        [cidr.findAll('[0-9]+')].all(parts,
          (((int(parts[0]) * 256 + int(parts[1])) * 256 + int(parts[2])) * 256 + int(parts[3])) %
            [{{ join ", " $sizes }}][int(parts[4])] == 0))
    optionalOldSelf: true
    fieldPath: .announceableRanges
    message: a range has host bits set; give its network's address, as in 192.0.2.0/24
{{- end }}
