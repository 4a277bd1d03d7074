package httpx

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
)

// Reply is a vendor's answer, with at most a mebibyte of its body.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

func newReply(response *http.Response) (reply *Reply, err error) {
	reply = &Reply{Status: response.StatusCode, Header: response.Header}
	if response.ContentLength != 0 {
		reply.Body, err = io.ReadAll(io.LimitReader(response.Body, maxReply))
	}
	return reply, err
}

// OK reports whether the status is 2xx.
func (r *Reply) OK() bool { return r.Status/100 == 2 }

// Failure is what the status of a reply that is not OK usually means. A vendor
// starts from it, and overrides what its own codes tell better.
func (r *Reply) Failure() providers.Result {
	return providers.Result{
		Outcome:    outcomeOf(r.Status),
		Code:       strconv.Itoa(r.Status),
		Detail:     fmt.Sprintf("The vendor answered %d %s.", r.Status, http.StatusText(r.Status)),
		RetryAfter: r.RetryAfter(),
	}
}

// DoubtfulFailure is Failure for a vendor that may have taken the message before it answered
// 500 or 502, and would not spot a repeat. A 503 says that the request was turned away.
func (r *Reply) DoubtfulFailure() providers.Result {
	result := r.Failure()
	if r.Status == http.StatusInternalServerError || r.Status == http.StatusBadGateway {
		result.Outcome = v1alpha1.OutcomeUnknown
	}
	return result
}

func outcomeOf(status int) v1alpha1.Outcome {
	switch status {
	case http.StatusTooManyRequests:
		return v1alpha1.OutcomeThrottled
	case http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden, http.StatusNotFound,
		http.StatusMethodNotAllowed, http.StatusProxyAuthRequired, http.StatusGone:
		return v1alpha1.OutcomeAccountFault
	case http.StatusRequestTimeout, http.StatusTooEarly:
		return v1alpha1.OutcomeVendorError
	case http.StatusGatewayTimeout: // A proxy passed the request on, and heard nothing.
		return v1alpha1.OutcomeUnknown
	}
	switch status / 100 {
	case 3: // Redirects are not followed: the endpoint is set up wrongly.
		return v1alpha1.OutcomeAccountFault
	case 4:
		return v1alpha1.OutcomeRejected
	default:
		return v1alpha1.OutcomeVendorError
	}
}

// RetryAfter reads the Retry-After header, in seconds or as a date. It is zero if there is none.
func (r *Reply) RetryAfter() time.Duration {
	value := r.Header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil {
		return Seconds(seconds)
	}
	if at, err := http.ParseTime(value); err == nil {
		return Seconds(time.Until(at).Seconds())
	}
	return 0
}

// Seconds turns a wait that a vendor asks for into a duration between zero and a day.
func Seconds(seconds float64) time.Duration {
	if seconds > 0 {
		return time.Duration(min(seconds, 24*time.Hour.Seconds()) * float64(time.Second))
	}
	return 0
}
