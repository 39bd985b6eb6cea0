package control

import (
	"context"

	"kite/internal/kube"
)

// An authority says whether this process may act. Leader election is one.
type authority interface {
	// MayAct returns an error unless this process may write, now, on behalf of the object with the key.
	MayAct(key kube.Key) error
	// Problem returns why it acts for no object, or nil.
	Problem() error
	// Won is closed when it may begin, and Term ends when it has to stop for good.
	Won() <-chan struct{}
	Term() context.Context
	// Leave is called when a controller's last pass has ended.
	Leave()
}

// unelected is the authority of a controller that needs no Lease.
type unelected struct{}

func (unelected) MayAct(kube.Key) error { return nil }
func (unelected) Problem() error        { return nil }
func (unelected) Term() context.Context { return context.Background() }
func (unelected) Leave()                {}

func (unelected) Won() <-chan struct{} {
	won := make(chan struct{})
	close(won)
	return won
}

// elects reports whether the controller may have to stand by.
func (c *Controller) elects() bool { return c.authority != unelected{} }
