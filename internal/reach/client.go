// Package reach is how the commands call the operator's REST API with nothing but a kubeconfig.
package reach

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"k8s.io/client-go/rest"
)

const maxProblemBytes = 1 << 20

// Options say whose API to call, and for which namespace.
type Options struct {
	Namespace string
	// URL is --api-url. Without it the operator in OperatorNamespace is looked for.
	URL               string
	OperatorNamespace string
}

// Client calls the REST API as the kubeconfig's user.
type Client struct {
	// URL is where the API is, without a slash at the end.
	URL       string
	Namespace string
	// Forwarded is nil unless URL is a port-forward. It then tells when that has ended.
	Forwarded <-chan error

	http *http.Client
}

// Connect finds the API. The client works until ctx ends.
func Connect(ctx context.Context, config *rest.Config, options Options) (*Client, error) {
	found, err := findRoute(ctx, config, options)
	if err != nil {
		return nil, err
	}
	transport, err := withIdentity(config, found.transport)
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig's credentials: %w", err)
	}
	return &Client{URL: found.url, Namespace: options.Namespace, Forwarded: found.forwarded, http: newHTTPClient(transport)}, nil
}

// newHTTPClient follows no redirect, which would take the credentials along.
func newHTTPClient(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// Do calls a path, escaped and with any query, below /v1/namespaces/{namespace}/. The body
// is sent as JSON, and the answer is decoded into into; either may be nil. A refusal is a *Problem.
func (c *Client) Do(ctx context.Context, method, path string, body, into any) error {
	return c.DoAt(ctx, method, "/v1/namespaces/"+url.PathEscape(c.Namespace)+"/"+strings.TrimPrefix(path, "/"), body, into)
}

// DoAt is Do for a whole path.
func (c *Client) DoAt(ctx context.Context, method, path string, body, into any) error {
	var encoded bytes.Buffer
	if body != nil {
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, &encoded)
	if err != nil {
		return err
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return fmt.Errorf("calling Pabal's API: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return c.problemOf(response)
	}
	if into == nil || response.StatusCode == http.StatusNoContent {
		return nil
	}
	if err := json.NewDecoder(response.Body).Decode(into); err != nil {
		return fmt.Errorf("reading the answer of %s: %w", c.URL, err)
	}
	return nil
}

// Problem is a refusal, as RFC 9457 has it.
type Problem struct {
	Status int            `json:"status"`
	Detail string         `json:"detail"`
	Errors []ProblemError `json:"errors"`
}

// ProblemError is what is wrong at one location, such as body.email.
type ProblemError struct {
	Location string `json:"location"`
	Message  string `json:"message"`
}

// Error adds to the detail whatever it does not say already.
func (p *Problem) Error() string {
	parts := []string{p.Detail}
	for _, problem := range p.Errors {
		if !strings.Contains(p.Detail, problem.Message) {
			parts = append(parts, problem.Location+": "+problem.Message)
		}
	}
	return strings.Join(parts, "; ")
}

func (c *Client) problemOf(response *http.Response) *Problem {
	problem := &Problem{}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxProblemBytes)).Decode(problem); err != nil || problem.Detail == "" {
		problem.Detail = c.URL + " answered " + response.Status
	}
	problem.Status = response.StatusCode
	return problem
}
