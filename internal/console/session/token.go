package session

import (
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// EndOfToken is the expiry that a bearer token states, which only a JWT does. It is zero
// for any other. The cluster has accepted the token, so its signature is not checked again.
func EndOfToken(token string) time.Time {
	claims := jwt.MapClaims{}
	// The claims are read even if the algorithm is not known here.
	_, _, _ = jwt.NewParser().ParseUnverified(token, claims)
	if end, _ := claims.GetExpirationTime(); end != nil {
		return end.Time
	}
	return time.Time{}
}
