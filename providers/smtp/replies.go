package smtp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/textproto"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/email"
)

// CodeCCRefused is the code of an attempt whose mail went to `to`, but not to every cc.
const CodeCCRefused = "CCRefused"

const (
	codeClosing  = 421
	codeTryLater = 454
	codeTooLarge = 552
)

var (
	enhancedCode = regexp.MustCompile(`^[45]\.\d{1,3}\.\d{1,3}\b`)

	loginCodes = []int{530, 534, 535, 538}
	// The enhanced codes of RFC 3463 and its successors.
	congested = []string{"4.4.5", "4.7.28"}
	// Not 5.1.3: a relay that cannot read an address, such as one in Hangul, says nothing of its mailbox.
	noSuchMailbox = []string{"5.1.1", "5.1.2", "5.1.6", "5.1.10"}
	badSender     = []string{"5.1.7", "5.1.8"}

	// Many servers put off refusing the client or the sender until a recipient is
	// named, or the data is in, and then tell so only in words.
	clientRefused = regexp.MustCompile(`(?i)\brelay(ing)? (access |is )?(denied|not)|(unable|not permitted) to relay|sender (address rejected|verify failed)|client host rejected|authentication (is )?required`)
	senderRefused = regexp.MustCompile(`(?i)address is not verified|verified sender|SendAsDenied|daily .*(quota|limit)`)
)

// failure is the result of an attempt that ended in an error at a stage.
func failure(ctx context.Context, at stage, err error) providers.Result {
	if reply, refused := asRefusal(err); refused {
		return refusal(at, reply)
	}
	if setup, ok := errors.AsType[setupError](err); ok {
		return providers.Result{Outcome: v1alpha1.OutcomeAccountFault, Detail: setup.Error()}
	}
	if at == stageReceipt {
		return providers.NoAnswer(cmp.Or(ctx.Err(), err))
	}
	return providers.NotConnected(cmp.Or(ctx.Err(), err))
}

func asRefusal(err error) (*textproto.Error, bool) {
	reply, ok := errors.AsType[*textproto.Error](err)
	return reply, ok && reply.Code >= 400
}

func refusal(at stage, reply *textproto.Error) providers.Result {
	enhanced := enhancedCode.FindString(reply.Msg)
	result := providers.Result{
		Outcome: permanent(at, reply, enhanced),
		Code:    strings.TrimSpace(strconv.Itoa(reply.Code) + " " + enhanced),
		Detail:  fmt.Sprintf("The mail server answered: %d %s", reply.Code, email.MaskAddresses(reply.Msg)),
	}
	if reply.Code < 500 {
		result.Outcome = transient(at, reply, enhanced)
		// Greylisting, or a busy mailbox, says nothing of the server's health.
		result.RecipientOnly = at == stageRecipient && result.Outcome == v1alpha1.OutcomeVendorError
	}
	return result
}

func transient(at stage, reply *textproto.Error, enhanced string) v1alpha1.Outcome {
	switch {
	case clientRefused.MatchString(reply.Msg):
		return v1alpha1.OutcomeAccountFault
	case reply.Code == codeClosing, reply.Code == codeTryLater, slices.Contains(congested, enhanced):
		return v1alpha1.OutcomeThrottled
	case at <= stageSender: // The server knows nothing of this mail yet.
		return v1alpha1.OutcomeNotReached
	default:
		return v1alpha1.OutcomeVendorError
	}
}

func permanent(at stage, reply *textproto.Error, enhanced string) v1alpha1.Outcome {
	switch {
	case at == stageSender && (reply.Code == codeTooLarge || enhanced == "5.3.4"):
		return v1alpha1.OutcomeRejected
	case at <= stageSender, slices.Contains(loginCodes, reply.Code), slices.Contains(badSender, enhanced),
		clientRefused.MatchString(reply.Msg), senderRefused.MatchString(reply.Msg):
		return v1alpha1.OutcomeAccountFault
	case at == stageRecipient && slices.Contains(noSuchMailbox, enhanced) && !email.SparesAddress(reply.Msg):
		return v1alpha1.OutcomeBadAddress
	default:
		return v1alpha1.OutcomeRejected
	}
}

// queueID finds the server's name for a mail in the free text that accepts it.
func queueID(receipt string) string {
	for _, lead := range []string{"queued as ", " id=", "Ok ", "OK "} {
		if _, id, found := strings.Cut(receipt, lead); found {
			return strings.TrimSpace(id)
		}
	}
	return ""
}
