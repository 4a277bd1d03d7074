package operator

import (
	"io"
	"net/http"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
)

// keptDepth is far enough past the limit that whatever is emptied is still found to be too deep.
const keptDepth = 2 * content.MaxDepth

// readingShallow empties what nests very deep in the API server's answers. It stores
// objects as deep as Go can read, and wraps them in a list or an event, which Go then
// cannot. No schema can refuse such a Message, and one would stop the watch for everybody.
func readingShallow(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return shallowTransport{next} })
	return config
}

type shallowTransport struct{ next http.RoundTripper }

func (t shallowTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err == nil && strings.Contains(request.URL.Path, "/apis/"+v1alpha1.SchemeGroupVersion.Group+"/") &&
		strings.HasPrefix(response.Header.Get("Content-Type"), "application/json") {
		response.Body = &shallowBody{ReadCloser: response.Body}
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the connections below.
func (t shallowTransport) WrappedRoundTripper() http.RoundTripper { return t.next }

// shallowBody puts spaces in the place of all that an object or list at keptDepth holds.
type shallowBody struct {
	io.ReadCloser
	depth             int
	inString, escaped bool
}

func (b *shallowBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	depth, inString, escaped := b.depth, b.inString, b.escaped
	for i, c := range buffer[:n] {
		around := depth
		switch {
		case escaped:
			escaped = false
		case c == '"':
			inString = !inString
		case inString:
			escaped = c == '\\'
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
			around = depth
		}
		if around >= keptDepth {
			buffer[i] = ' '
		}
	}
	b.depth, b.inString, b.escaped = depth, inString, escaped
	return n, err
}
