package connection

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/httptask/httptask/internal/origin"
)

// Guard says which addresses no request may reach. The zero value refuses link-local and cloud metadata addresses.
//
// It judges the address that is dialled, after the name was resolved. A proxy resolves names itself, so behind one the
// guard can judge only the target's name. The proxy's own address may be private or loopback.
type Guard struct {
	// DenyPrivate also refuses private networks: RFC 1918, carrier-grade NAT, and IPv6 unique and site-local.
	DenyPrivate bool `json:"denyPrivate,omitempty"`
	// DenyLoopback also refuses this machine's loopback and unspecified addresses.
	DenyLoopback bool `json:"denyLoopback,omitempty"`
	// AllowLinkLocal lets requests reach link-local and cloud metadata addresses.
	AllowLinkLocal bool `json:"allowLinkLocal,omitempty"`
}

var (
	// metadata lists the instance services that lie outside the link-local ranges.
	metadata = prefixes(
		"100.100.100.200/32",     // Alibaba Cloud
		"168.63.129.16/32",       // Azure
		"192.0.0.192/32",         // Oracle Cloud Classic
		"fd00:c1::a9fe:a9fe/128", // Oracle Cloud
		"fd00:ec2::/32",          // AWS
		"fd20:ce::254/128",       // Google Cloud
	)
	metadataNames = []string{
		"metadata", "metadata.google.internal", "metadata.goog", "metadata.tencentyun.com",
		"instance-data", "instance-data.ec2.internal",
	}
	private  = prefixes("100.64.0.0/10", "fec0::/10")
	loopback = prefixes("0.0.0.0/8", "::/128")
	// endInIPv4 are NAT64 and the IPv4-compatible and IPv4-translated forms.
	endInIPv4 = prefixes("64:ff9b::/96", "64:ff9b:1::/48", "::/96", "::ffff:0:0:0/96")
	sixToFour = netip.MustParsePrefix("2002::/16")
)

// Check returns an error if the guard refuses host, which is a name or an address in any spelling, without a port. It
// resolves no name.
func (g Guard) Check(host string) error {
	name := strings.TrimRight(origin.Host(host), ".")
	addr := parseAddr(name)
	isMetadata := within(metadata, addr) || slices.Contains(metadataNames, name)
	var what string
	switch {
	case !g.AllowLinkLocal && (addr.IsLinkLocalUnicast() || isMetadata):
		what = "link-local or cloud metadata"
	case g.DenyLoopback && (addr.IsLoopback() || within(loopback, addr) || strings.HasSuffix("."+name, ".localhost")):
		what = "loopback"
	case g.DenyPrivate && (addr.IsPrivate() || within(private, addr)):
		what = "private"
	default:
		return nil
	}
	return fmt.Errorf("%s is a %s address, which the engine's guard refuses", host, what)
}

// parseAddr gives the address that packets to host end up at, or the zero address if host is a name.
func parseAddr(host string) netip.Addr {
	if !strings.Contains(host, ":") {
		return parseIPv4(host)
	}
	addr, _ := netip.ParseAddr(host)
	addr = addr.WithZone("").Unmap()
	bytes := addr.As16()
	switch {
	case addr.IsLoopback(), addr.IsUnspecified():
	case within(endInIPv4, addr):
		return netip.AddrFrom4([4]byte(bytes[12:]))
	case sixToFour.Contains(addr):
		return netip.AddrFrom4([4]byte(bytes[2:]))
	}
	return addr
}

// parseIPv4 reads what C's inet_aton reads, as a proxy is likely to: up to four numbers in decimal, octal or hex, the
// last of which fills the bytes that remain.
func parseIPv4(host string) netip.Addr {
	var value uint64
	for bits := 32; bits > 0; bits -= 8 {
		part, rest, more := strings.Cut(host, ".")
		n, err := strconv.ParseUint(part, 0, 32)
		if err != nil || more && n > 255 || n>>bits != 0 {
			break
		}
		if !more {
			var bytes [4]byte
			binary.BigEndian.PutUint32(bytes[:], uint32(value<<bits|n))
			return netip.AddrFrom4(bytes)
		}
		value, host = value<<8|n, rest
	}
	return netip.Addr{}
}

func prefixes(texts ...string) []netip.Prefix {
	all := make([]netip.Prefix, len(texts))
	for i, text := range texts {
		all[i] = netip.MustParsePrefix(text)
	}
	return all
}

func within(ranges []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(p netip.Prefix) bool { return p.Contains(addr) })
}
