// Package console serves the web pages for support and operators, and signs people
// in to them. The pages are static, and read and act only through the REST API.
package console

import (
	"bufio"
	"embed"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"

	"github.com/go-logr/logr"

	"github.com/pabal-dev/pabal/internal/console/session"
)

//go:embed web
var embedded embed.FS

const (
	home = "/console/"
	// pagePolicy allows no inline code, no markup from strings, and nothing from elsewhere.
	pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; frame-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
	// framePolicy lets a message's HTML have its looks, and nothing else.
	framePolicy = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'none'; frame-ancestors 'self'"

	maxTicketBytes = 64 << 10
	maxFrameBytes  = 8 << 20
)

// Console runs on every replica.
type Console struct {
	Sessions *session.Keeper
	// OIDC is nil if people sign in only with a kubeconfig.
	OIDC *OIDC
	Log  logr.Logger
}

// Mount adds the console to the API address's routes. Its caller refuses cross-origin requests.
func (c *Console) Mount(mux *http.ServeMux) {
	pages, _ := fs.Sub(embedded, "web") // The name is valid.
	mux.Handle("GET /{$}", http.RedirectHandler(home, http.StatusFound))
	mux.Handle("GET "+home, under(pagePolicy, http.StripPrefix(home, http.FileServerFS(pages)).ServeHTTP))
	mux.Handle("GET /v1/session/ways", under(pagePolicy, c.listWays))
	mux.Handle("POST /v1/session", under(pagePolicy, c.signIn))
	mux.Handle("DELETE /v1/session", under(pagePolicy, c.signOut))
	mux.Handle("POST /v1/session/frame", under(framePolicy, c.frame))
	if c.OIDC != nil {
		mux.Handle("GET "+oidcStartPath, under(pagePolicy, c.startOIDC))
		mux.Handle("GET "+oidcCallbackPath, under(pagePolicy, c.finishOIDC))
	}
}

func under(policy string, serve http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("X-DNS-Prefetch-Control", "off")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		serve(w, r)
	}
}

func (c *Console) listWays(w http.ResponseWriter, _ *http.Request) {
	var ways struct {
		OIDC string `json:"oidc,omitempty"`
	}
	if c.OIDC != nil {
		ways.OIDC = c.OIDC.BaseURL + oidcStartPath
	}
	answer(w, ways)
}

func (c *Console) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxTicketBytes)
	opened, err := c.Sessions.Redeem(r.Context(), r.PostFormValue("ticket"))
	if err != nil {
		c.refuse(w, err)
		return
	}
	answer(w, map[string]string{"session": opened})
}

func (c *Console) signOut(w http.ResponseWriter, r *http.Request) {
	offered, _ := session.Offered(r)
	if err := c.Sessions.End(r.Context(), offered); err != nil {
		c.refuse(w, err)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

func answer[T any](w http.ResponseWriter, body T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body)
}

func (c *Console) refuse(w http.ResponseWriter, err error) {
	if errors.Is(err, session.ErrEnded) {
		http.Error(w, err.Error(), http.StatusUnauthorized)
		return
	}
	c.Log.Error(err, "Could not keep track of a session")
	http.Error(w, "the Kubernetes API did not answer: try again", http.StatusServiceUnavailable)
}

// reachingOut begins the elements with which a browser may open a connection whatever the policy says.
var reachingOut = regexp.MustCompile(`(?i)<(link|meta|base|i?frame|object|embed)`)

// frame gives a message's HTML back under a policy of its own. A frame's srcdoc
// would inherit the page's, which forbids the inline styles that email is made of.
// A form can set no header, so the session is the first of its fields.
func (c *Console) frame(w http.ResponseWriter, r *http.Request) {
	// No more than a session's worth is read for a stranger.
	body := bufio.NewReaderSize(http.MaxBytesReader(w, r.Body, maxFrameBytes), maxTicketBytes)
	first, _ := body.ReadSlice('&')
	fields, _ := url.ParseQuery(string(first))
	if _, err := c.Sessions.Identify(r.Context(), fields.Get("session")); err != nil {
		c.refuse(w, err)
		return
	}
	r.Body = io.NopCloser(body)
	if err := r.ParseForm(); err != nil {
		http.Error(w, "the HTML is too large to show", http.StatusRequestEntityTooLarge)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	// Links then ask for a new window, which the sandbox denies.
	_, _ = io.WriteString(w, `<!doctype html><base target="_blank">`+reachingOut.ReplaceAllString(r.PostForm.Get("html"), "<inert-$1"))
}
