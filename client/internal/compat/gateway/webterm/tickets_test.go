package webterm

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
)

func TestTicketsExpireAndAreBoundedForEachToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all tickets
		alice, bob := new(gateway.Caller), new(gateway.Caller)
		issue := func(caller *gateway.Caller) (secrets []string) {
			for range maxTickets + 1 {
				if secret, _, err := all.issue(caller, grant{}); err == nil {
					secrets = append(secrets, secret)
				}
			}
			return secrets
		}
		secrets := issue(alice)
		if got := len(issue(bob)); len(secrets) != maxTickets || got != maxTickets {
			t.Fatalf("got %d and %d tickets", len(secrets), got)
		}
		time.Sleep(ticketLife - time.Second)
		open, ok := all.redeem(secrets[0])
		if !ok {
			t.Fatal("a ticket expired early")
		}
		time.Sleep(2 * time.Second)
		if _, ok := all.redeem(secrets[1]); ok {
			t.Error("a ticket outlived its time")
		}
		if got := len(issue(alice)); got != maxTickets-1 {
			t.Errorf("got %d tickets beside an open socket", got)
		}
		all.release(open)
		if got := len(issue(alice)); got != 1 {
			t.Errorf("got %d tickets for a closed socket", got)
		}
	})
}
