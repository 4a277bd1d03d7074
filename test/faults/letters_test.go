package faults_test

import (
	"fmt"
	"strconv"
	"strings"
)

// letter numbers one thing that one recipient is to hear. It travels in the address and the
// text, so the vendor can tell what it was sent without believing any id of Pabal's.
type letter int32

// address is that of a letter's own recipient.
func (l letter) address() string { return fmt.Sprintf("d%d@example.com", l) }

func follower(n int) string { return fmt.Sprintf("f%05d", n) }

func followerAddress(n int) string { return follower(n) + "@example.com" }

// lettersIn reads a message. To a follower, the text has a number for each event, to which the follower's own is added.
func lettersIn(to, text string) (letters []letter) {
	name, _, _ := strings.Cut(to, "@")
	n, err := strconv.Atoi(strings.TrimLeft(name, "df"))
	if err != nil {
		return nil
	}
	if name[0] == 'd' {
		return []letter{letter(n)}
	}
	for word := range strings.FieldsSeq(text) {
		event, err := strconv.Atoi(word)
		if err != nil {
			return nil
		}
		letters = append(letters, letter(event+n))
	}
	return letters
}

// order is what a caller asks for in one go: count letters from first on.
type order struct {
	way   string
	first letter
	count int
	// notification is the type of an order to followers, of whom the first is firstFollower.
	notification  string
	firstFollower int

	// An order is accepted, or in doubt if its caller got no answer and may not ask again.
	accepted, inDoubt bool
	// ids are the answers that named it: a delivery, a batch or a Notification.
	ids []string
}

func (o *order) accept(id string) { o.accepted, o.ids = true, append(o.ids, id) }

func (o *order) name() string { return fmt.Sprintf("%s-%d", o.way, o.first) }

// entry is what the vendor knows of one delivery's id.
type entry struct {
	letters []letter
	// tag is a checksum of the first request's webhook-id, address and text. altered says that a later one differed.
	tag     uint32
	altered bool
	// arrivals counts those of the requests that reached the recipient.
	requests, arrivals int32
	// refused is true if the vendor answered with an error, or could not deliver.
	refused bool
	// confirmed is true if Pabal answered 2xx to a report that it was delivered.
	confirmed bool
}

type ledger map[string]*entry
