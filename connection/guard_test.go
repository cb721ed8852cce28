package connection_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/httptask/httptask/connection"
)

func TestGuardTable(t *testing.T) {
	classes := map[string][]string{
		"metadata": {
			"169.254.169.254", "169.254.0.1", "169.254.169.254.", "fe80::1", "fe80::1%eth0", "fd00:ec2::254",
			"100.100.100.200", "168.63.129.16", "192.0.0.192", "::ffff:169.254.169.254", "::FFFF:a9fe:a9fe",
			"64:ff9b::a9fe:a9fe", "2002:a9fe:a9fe::1", "::169.254.169.254", "2852039166", "0xA9FEA9FE",
			"0251.0376.0251.0376", "169.254.43518", "169.0xfea9fe", "１６９.２５４。169.254", "Metadata.Google.Internal.",
		},
		"loopback": {"127.0.0.1", "127.1", "2130706433", "0", "0.0.0.0", "::", "::1", "LOCALHOST", "a.localhost."},
		"private":  {"10.0.0.1", "172.31.255.255", "192.168.1.1", "100.64.0.1", "fd12::1", "::ffff:10.0.0.1", "012.1"},
		"public": {
			"example.com", "203.0.113.7", "172.32.0.1", "2001:db8::1", "64:ff9b::cb00:7107", "10.example.com",
			"metadata.example.com", "notlocalhost", "127.0.0.1.example.com", "127.0.0.256", "127.0.0.0.1", "",
		},
	}
	for refused, guard := range map[string]connection.Guard{
		"metadata": {},
		"loopback": {DenyLoopback: true, AllowLinkLocal: true},
		"private":  {DenyPrivate: true},
	} {
		for class, hosts := range classes {
			for _, host := range hosts {
				switch err := guard.Check(host); {
				case class == refused, class == "metadata" && !guard.AllowLinkLocal:
					assert.ErrorContains(t, err, class+" address", "%+v %s", guard, host)
				default:
					assert.NoError(t, err, "%+v", guard)
				}
			}
		}
	}
}
