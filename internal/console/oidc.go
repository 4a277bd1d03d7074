package console

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/pabal-dev/pabal/internal/console/session"
)

const (
	oidcPath         = "/v1/session/oidc/"
	oidcStartPath    = oidcPath + "start"
	oidcCallbackPath = oidcPath + "callback"

	attemptCookie                   = "pabal-sign-in"
	forAttempt      session.Purpose = "console-oidc"
	attemptLifetime                 = 10 * time.Minute

	// reserved begins the names that Kubernetes gives powers to.
	reserved = "system:"
)

// OIDCSettings say whom to ask, and how to read the answer.
type OIDCSettings struct {
	Issuer, ClientID              string
	Scopes                        []string
	UsernameClaim, UsernamePrefix string
	GroupsClaim, GroupsPrefix     string
}

// OIDC signs in people who have no kubeconfig. RBAC then judges them by their name and groups.
type OIDC struct {
	OIDCSettings
	ClientSecret string
	// BaseURL is where browsers reach the API address.
	BaseURL string

	// provider is found at the first sign-in, so that an issuer that is down keeps no message from being sent.
	provider atomic.Pointer[oidc.Provider]
}

// attempt binds the issuer's answer to the browser that asked for it.
type attempt struct {
	State, Nonce, Verifier string
}

var issuerClient = &http.Client{Timeout: 15 * time.Second}

func (o *OIDC) discover(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	provider := o.provider.Load()
	if provider == nil {
		var err error
		if provider, err = oidc.NewProvider(oidc.ClientContext(ctx, issuerClient), o.Issuer); err != nil {
			return nil, nil, fmt.Errorf("discovering the issuer: %w", err)
		}
		o.provider.Store(provider)
	}
	return provider, &oauth2.Config{
		ClientID: o.ClientID, ClientSecret: o.ClientSecret, Endpoint: provider.Endpoint(),
		RedirectURL: o.BaseURL + oidcCallbackPath, Scopes: append([]string{oidc.ScopeOpenID}, o.Scopes...),
	}, nil
}

// keepAttempt sets a cookie that is Lax, since it must come back with the issuer's redirect.
// It opens nothing without the code, which the issuer sends only to this origin.
func (o *OIDC) keepAttempt(w http.ResponseWriter, value string, maxAge int) {
	http.SetCookie(w, &http.Cookie{
		Name: attemptCookie, Value: value, Path: oidcPath, MaxAge: maxAge,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: strings.HasPrefix(o.BaseURL, "https:"),
	})
}

func (c *Console) startOIDC(w http.ResponseWriter, r *http.Request) {
	_, config, err := c.OIDC.discover(r.Context())
	if err != nil {
		c.failOIDC(w, r, err)
		return
	}
	begun := attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	c.OIDC.keepAttempt(w, session.Seal(c.Sessions, forAttempt, begun, attemptLifetime), int(attemptLifetime.Seconds()))
	http.Redirect(w, r, config.AuthCodeURL(begun.State, oidc.Nonce(begun.Nonce), oauth2.S256ChallengeOption(begun.Verifier)), http.StatusFound)
}

func (c *Console) finishOIDC(w http.ResponseWriter, r *http.Request) {
	c.OIDC.keepAttempt(w, "", -1)
	who, err := c.identifyByOIDC(r)
	var ticket string
	if err == nil {
		// An ID token only vouches for the moment of the sign-in, so its expiry is not the session's.
		ticket, err = c.Sessions.Ticket(who, nil, session.LinkLifetime, time.Time{})
	}
	if err != nil {
		c.failOIDC(w, r, err)
		return
	}
	http.Redirect(w, r, session.LinkPath(ticket), http.StatusFound)
}

// failOIDC tells the page only that it failed: text in a link could be anybody's.
func (c *Console) failOIDC(w http.ResponseWriter, r *http.Request, err error) {
	c.Log.Info("Refused a sign-in by OIDC", "cause", err.Error())
	http.Redirect(w, r, home+"#refused", http.StatusFound)
}

func (c *Console) identifyByOIDC(r *http.Request) (*user.DefaultInfo, error) {
	cookie, err := r.Cookie(attemptCookie)
	if err != nil {
		return nil, errors.New("this browser began no sign-in")
	}
	begun, err := session.Open[attempt](c.Sessions, forAttempt, cookie.Value)
	answer := r.URL.Query()
	if err != nil || answer.Get("state") != begun.State {
		return nil, errors.New("the answer is not for the sign-in that this browser began")
	}
	if answer.Has("error") {
		return nil, fmt.Errorf("the issuer answered %.100q", answer.Get("error"))
	}

	ctx := oidc.ClientContext(r.Context(), issuerClient)
	provider, config, err := c.OIDC.discover(ctx)
	if err != nil {
		return nil, err
	}
	tokens, err := config.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(begun.Verifier))
	if err != nil {
		return nil, fmt.Errorf("exchanging the code: %w", err)
	}
	text, _ := tokens.Extra("id_token").(string)
	token, err := provider.Verifier(&oidc.Config{ClientID: c.OIDC.ClientID}).Verify(ctx, text)
	if err != nil {
		return nil, err
	}
	if token.Nonce != begun.Nonce {
		return nil, errors.New("the ID token has another nonce")
	}
	var claims map[string]any
	if err := token.Claims(&claims); err != nil {
		return nil, err
	}
	return c.OIDC.userOf(claims)
}

func (o *OIDC) userOf(claims map[string]any) (*user.DefaultInfo, error) {
	name, _ := claims[o.UsernameClaim].(string)
	verified, saysVerified := claims["email_verified"]
	switch {
	case name == "":
		return nil, fmt.Errorf("the ID token has no claim %q", o.UsernameClaim)
	case strings.HasPrefix(o.UsernamePrefix+name, reserved):
		return nil, fmt.Errorf("the name begins with %q, as only those of Kubernetes may", reserved)
	case o.UsernameClaim == "email" && saysVerified && verified != true && verified != "true":
		return nil, errors.New("the email address is not verified")
	}
	who := &user.DefaultInfo{Name: o.UsernamePrefix + name}
	groups, isList := claims[o.GroupsClaim].([]any)
	if !isList {
		groups = []any{claims[o.GroupsClaim]}
	}
	for _, group := range groups {
		if group, _ := group.(string); group != "" {
			who.Groups = append(who.Groups, o.GroupsPrefix+group)
		}
	}
	// That leaves out system:authenticated too: the cluster has not vouched for this person.
	who.Groups = slices.DeleteFunc(who.Groups, func(group string) bool { return strings.HasPrefix(group, reserved) })
	return who, nil
}
