// Tailscale's own test control server and DERP relay, on loopback. Its stock command gives nodes no names.
package main

import (
	"log"
	"net/http"
	"testing"

	"tailscale.com/tailcfg"
	"tailscale.com/tstest/integration"
	"tailscale.com/tstest/integration/testcontrol"
	"tailscale.com/types/logger"
)

// What RunDERPAndSTUN needs of a test.
type noTest struct{ testing.TB }

func (noTest) Helper()             {}
func (noTest) Cleanup(func())      {}
func (noTest) Logf(string, ...any) {}
func (noTest) Fatal(args ...any)   { log.Fatal(args...) }

func main() {
	control := &testcontrol.Server{
		DERPMap:         integration.RunDERPAndSTUN(noTest{}, logger.Discard, "127.0.0.1"),
		ExplicitBaseURL: "http://127.0.0.1:9911",
		MagicDNSDomain:  "tailnet.test",
		DNSConfig:       &tailcfg.DNSConfig{Proxied: true},
		AllOnline:       true,
	}
	mux := http.NewServeMux()
	mux.Handle("/", control)
	// Stands for the admin console: /grant?cap=https&cap=funnel sets what every node may do.
	mux.HandleFunc("/grant", func(_ http.ResponseWriter, request *http.Request) {
		granted := tailcfg.NodeCapMap{}
		for _, name := range request.URL.Query()["cap"] {
			granted[tailcfg.NodeCapability(name)] = nil
		}
		for _, node := range control.AllNodes() {
			node.Capabilities = nil
			control.UpdateNode(node)
			control.SetNodeCapMap(node.Key, granted)
		}
	})
	log.Print("listening")
	log.Fatal(http.ListenAndServe("127.0.0.1:9911", mux))
}
