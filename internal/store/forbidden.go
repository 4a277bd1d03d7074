package store

import (
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// notAboutObject matches how the authorizer refuses the operator, and how admission says that it has yet
// to load its rules. Nothing but the text tells these from a quota's or a policy's refusal.
var notAboutObject = regexp.MustCompile(`forbidden: (User "[^"]*" cannot \w+ resource "|not yet ready to handle request)`)

// ForbidsObject reports whether the API server has looked at an object and forbidden it.
// One that has just started forbids everything for a moment, which is an outage like any other.
func ForbidsObject(err error) bool { return apierrors.IsForbidden(err) && !ForbidsOperator(err) }

// ForbidsOperator reports whether the API server has forbidden a request without looking at its object.
func ForbidsOperator(err error) bool {
	return apierrors.IsForbidden(err) && notAboutObject.MatchString(err.Error())
}
