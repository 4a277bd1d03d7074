package httpx

import (
	"bytes"
	"encoding/json"
)

// CompactJSON is json.Marshal for vendors that count bytes: <, > and & take one each, not six.
func CompactJSON[T any](value T) ([]byte, error) {
	return AppendJSON(nil, value)
}

// AppendJSON is CompactJSON into room that the caller has.
func AppendJSON[T any](room []byte, value T) ([]byte, error) {
	buffer := bytes.NewBuffer(room)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n")), err
}
