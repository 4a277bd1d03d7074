package public

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	_ "embed" // The script is part of the binary.
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"
)

const scriptPath = "/inbox.js"

var (
	//go:embed script/text.js
	textSource string
	//go:embed script/client.js
	clientSource string
	//go:embed script/element.js
	elementSource string
	//go:embed script/style.css
	styleSource string
)

type asset struct {
	content []byte
	etag    string
}

func newAsset(content []byte) asset {
	return asset{content, fmt.Sprintf(`"%.12x"`, sha256.Sum256(content))}
}

// script joins the sources in one scope, so that the page gets no global name but the element's.
var script = sync.OnceValues(func() (plain, zipped asset) {
	joined := fmt.Appendf(nil, "(() => {\n\"use strict\";\nconst style = `%s`;\n%s\n%s\n%s})();\n", styleSource, textSource, clientSource, elementSource)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write(joined) // A buffer takes everything.
	_ = packer.Close()
	return newAsset(joined), newAsset(packed.Bytes())
})

func serveScript(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	served, zipped := script()
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		served = zipped
		header.Set("Content-Encoding", "gzip")
	}
	header.Set("Content-Type", "text/javascript; charset=utf-8")
	header.Set("Cache-Control", "public, max-age=3600, stale-while-revalidate=86400")
	header.Set("Cross-Origin-Resource-Policy", "cross-origin")
	header.Set("Vary", "Accept-Encoding")
	header.Set("ETag", served.etag)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(served.content))
}
