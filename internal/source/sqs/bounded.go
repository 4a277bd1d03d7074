package sqs

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
)

// largestReply holds ten of the largest messages, escaped.
const largestReply = 32 << 20

// boundedClient limits what the SDK reads into memory, since a tenant chooses the host that answers.
type boundedClient struct{ web *http.Client }

// Do implements sqs.HTTPClient.
func (c boundedClient) Do(request *http.Request) (*http.Response, error) {
	response, err := c.web.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, largestReply+1))
	if err != nil {
		return nil, err
	}
	if len(body) > largestReply {
		return nil, replyTooLargeError{}
	}
	whole := *response
	whole.Body = io.NopCloser(bytes.NewReader(body))
	return &whole, nil
}

type replyTooLargeError struct{}

func (replyTooLargeError) Error() string {
	return fmt.Sprintf("the reply takes more than %d MiB", largestReply>>20)
}

// RetryableError keeps the SDK from asking again at once.
func (replyTooLargeError) RetryableError() bool { return false }
