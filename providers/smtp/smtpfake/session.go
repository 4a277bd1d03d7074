package smtpfake

import (
	"crypto/hmac"
	"crypto/md5"
	"fmt"
	"io"

	"github.com/emersion/go-sasl"
	gosmtp "github.com/emersion/go-smtp"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers/conformance"
	"github.com/pabal-dev/pabal/providers/email/emailtest"
)

func reply(code int, enhanced gosmtp.EnhancedCode, text string) error {
	return &gosmtp.SMTPError{Code: code, EnhancedCode: enhanced, Message: text}
}

var refusals = map[v1alpha1.Outcome]struct {
	command string
	reply   error
}{
	v1alpha1.OutcomeThrottled:    {"MAIL", reply(421, gosmtp.EnhancedCode{4, 7, 0}, "Too many messages")},
	v1alpha1.OutcomeAccountFault: {"MAIL", reply(553, gosmtp.EnhancedCode{5, 1, 8}, "Unknown sender domain")},
	v1alpha1.OutcomeBadAddress:   {"RCPT", reply(550, gosmtp.EnhancedCode{5, 1, 1}, "User unknown")},
	v1alpha1.OutcomeVendorError:  {"DATA", reply(451, gosmtp.EnhancedCode{4, 3, 0}, "Queue file write error")},
	v1alpha1.OutcomeRejected:     {"DATA", reply(554, gosmtp.EnhancedCode{5, 7, 1}, "Looks like spam")},
}

type session struct {
	fake       *Fake
	conn       *gosmtp.Conn
	loggedIn   bool
	silence    conformance.Silence
	recipients []string
}

func (s *session) refusal(command string) error {
	if refusal := refusals[s.fake.Refusal()]; refusal.command == command {
		return refusal.reply
	}
	return nil
}

func (s *session) Mail(from string, _ *gosmtp.MailOptions) error {
	s.silence = s.fake.Count()
	if s.fake.options.Login != "" && !s.loggedIn {
		return reply(530, gosmtp.EnhancedCode{5, 7, 0}, "Log in first")
	}
	if from != emailtest.FromAddress {
		return refusals[v1alpha1.OutcomeAccountFault].reply
	}
	return s.refusal("MAIL")
}

func (s *session) Rcpt(to string, _ *gosmtp.RcptOptions) error {
	if to == NoSuchUser {
		return refusals[v1alpha1.OutcomeBadAddress].reply
	}
	s.recipients = append(s.recipients, to)
	return s.refusal("RCPT")
}

func (s *session) Data(data io.Reader) error {
	raw, err := io.ReadAll(data)
	if err != nil {
		return err
	}
	if s.silence == conformance.Hanging {
		s.fake.NoteHang()
		_, _ = io.Copy(io.Discard, s.conn.Conn())
	}
	if s.silence != conformance.Speak {
		return s.conn.Conn().Close()
	}
	mail, err := emailtest.Parse(raw)
	if err != nil {
		return reply(554, gosmtp.EnhancedCode{5, 6, 0}, err.Error())
	}
	if err := s.refusal("DATA"); err != nil {
		return err
	}
	s.fake.Take(emailtest.Arrival{Mail: mail, Recipients: s.recipients})
	return nil
}

func (s *session) Reset()        { s.recipients = nil }
func (s *session) Logout() error { return nil }

func (s *session) AuthMechanisms() []string {
	if s.fake.options.Login == "" {
		return nil
	}
	return []string{s.fake.options.Login}
}

func (s *session) Auth(mechanism string) (sasl.Server, error) {
	if mechanism != s.fake.options.Login {
		return nil, gosmtp.ErrAuthUnknownMechanism
	}
	const nonce = "<1896.697170952@mail.example>"
	digest := hmac.New(md5.New, []byte(password))
	digest.Write([]byte(nonce))
	return &dialogue{session: s, steps: map[string][]step{
		"PLAIN":    {{"", "\x00" + username + "\x00" + password}},
		"LOGIN":    {{"Username:", username}, {"Password:", password}},
		"CRAM-MD5": {{nonce, fmt.Sprintf("%s %x", username, digest.Sum(nil))}},
	}[mechanism]}, nil
}

type step struct{ challenge, answer string }

// dialogue is a login: each challenge has one right answer.
type dialogue struct {
	session *session
	steps   []step
}

func (d *dialogue) Next(answer []byte) (challenge []byte, done bool, err error) {
	if answer != nil {
		if string(answer) != d.steps[0].answer || d.session.fake.Revoked() {
			return nil, false, gosmtp.ErrAuthFailed
		}
		d.steps = d.steps[1:]
	}
	if len(d.steps) == 0 {
		d.session.loggedIn = true
		return nil, true, nil
	}
	return []byte(d.steps[0].challenge), false, nil
}
