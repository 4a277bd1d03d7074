package email

import "regexp"

var (
	// notTheAddress holds the enhanced codes of RFC 3463 for what may pass, a bad sender, a full
	// mailbox, a message too large, and faults of system, routing loop, protocol, content or policy.
	notTheAddress = regexp.MustCompile(`(?:^|[\s#(;-])(?:4\.\d\.\d{1,3}|5\.1\.[78]|5\.2\.[23]|5\.4\.[67]|5\.[3567]\.\d{1,3})(?:$|[\s):,;]|\.\s)`)
	// Many servers give a block the code of an unknown user, and tell only in words.
	blockWords = regexp.MustCompile(`(?i)\b(spam(haus|cop)?|(black|block)-?list(ed)?|blocked|reputation|policy|dmarc|spf|dkim|quota|mailbox (is )?full)\b`)
	// Some put an unknown user under a code of protocol or policy.
	deadWords = regexp.MustCompile(`(?i)\b(user unknown|unknown user|no such (user|mailbox|recipient))\b`)
)

// SparesAddress reports whether a mail server's refusal shows that the address may
// well be alive, whatever it was classed as. A dead address is never mailed again,
// so a block on us or a full mailbox must not pass for one.
func SparesAddress(refusal string) bool {
	refusal = addressInText.ReplaceAllString(refusal, "")
	return blockWords.MatchString(refusal) || (notTheAddress.MatchString(refusal) && !deadWords.MatchString(refusal))
}
