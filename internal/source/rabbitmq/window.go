package rabbitmq

import amqp "github.com/rabbitmq/amqp091-go"

const (
	// widest is the most messages that the broker sends ahead from one queue.
	widest = 500
	// heldBytes is what the messages in memory may take before no more are kept.
	heldBytes = 8 << 20
	// queues is how many a source may read: its own, and that of the stamped messages.
	queues = 2
)

// window chooses the prefetch, which RabbitMQ takes only as a count. It is kept from one connection to the next.
type window struct {
	size int
	// taken and largest are of the messages since the size was last judged.
	taken, largest int
}

// fitting is the size at which messages of some bytes cannot overflow.
func fitting(bytes int) int { return max(1, min(widest, heldBytes/queues/max(1, bytes))) }

// narrow at least halves the size, so few overflows can give back the same message.
func (w *window) narrow(largest int) {
	*w = window{size: max(1, min(w.size/2, fitting(largest)))}
}

func (w *window) note(bytes int) { w.taken, w.largest = w.taken+1, max(w.largest, bytes) }

// widen reports whether the size has grown. It waits until what the last change gave
// back has been read, since a quorum queue drops a message that is given back too often.
func (w *window) widen() bool {
	if w.taken < widest {
		return false
	}
	size := fitting(w.largest)
	if w.taken, w.largest = 0, 0; size == w.size || size < min(widest, 2*w.size) {
		return false
	}
	w.size = size
	return true
}

// sizeOf leaves out the properties, which are short.
func sizeOf(delivery *amqp.Delivery) int { return len(delivery.Body) + sizeOfField(delivery.Headers) }

func sizeOfField(field any) int {
	size := 16 // Any value takes two words.
	switch field := field.(type) {
	case string:
		size += len(field)
	case []byte:
		size += len(field)
	case []any:
		for _, item := range field {
			size += sizeOfField(item)
		}
	case amqp.Table:
		for name, item := range field {
			size += len(name) + sizeOfField(item)
		}
	}
	return size
}
