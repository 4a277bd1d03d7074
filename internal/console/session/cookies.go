package session

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// A browser takes 4 KiB in a cookie, which a person with a hundred groups exceeds.
const (
	cookieBytes = 3800
	maxCookies  = 6
)

// ErrTooLarge means that a user's groups do not fit into a session.
var ErrTooLarge = errors.New("the user is in too many groups: their names may take 16 KiB")

func cookieName(n int) string { return "pabal-session-" + strconv.Itoa(n) }

// cookiesFor also clears the cookies that a longer session has left.
func cookiesFor(sealed string, lifetime time.Duration) ([]*http.Cookie, error) {
	if len(sealed) > cookieBytes*maxCookies {
		return nil, ErrTooLarge
	}
	cookies := make([]*http.Cookie, maxCookies)
	for n := range cookies {
		part := sealed[:min(len(sealed), cookieBytes)]
		sealed = sealed[len(part):]
		cookies[n] = &http.Cookie{Name: cookieName(n), Value: part, Path: "/v1/", MaxAge: int(lifetime.Seconds()), HttpOnly: true, SameSite: http.SameSiteStrictMode}
		if part == "" {
			cookies[n].MaxAge = -1
		}
	}
	return cookies, nil
}

func fromCookies(request *http.Request) string {
	var sealed strings.Builder
	for n := range maxCookies {
		if cookie, err := request.Cookie(cookieName(n)); err == nil {
			sealed.WriteString(cookie.Value)
		}
	}
	return sealed.String()
}

// IsOffered reports whether a request carries a session, valid or not.
func IsOffered(request *http.Request) bool { return fromCookies(request) != "" }
