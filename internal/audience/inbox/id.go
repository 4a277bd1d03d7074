package inbox

import (
	"errors"
	"math"
	"strconv"
)

// ID names an item. Within an inbox, a later item has a higher one. In JSON it is a string.
type ID int64

// MaxID comes after every item.
const MaxID ID = math.MaxInt64

// ParseID reads what String wrote.
func ParseID(text string) (ID, error) {
	n, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		return 0, errors.New("not the id of an item")
	}
	return ID(n), nil
}

func (id ID) String() string { return strconv.FormatInt(int64(id), 10) }

// MarshalText implements encoding.TextMarshaler.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }
