package email_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/providers/email"
)

var _ = DescribeTable("a refusal spares the address unless it is about the address",
	func(refusal string, spares bool) { Expect(email.SparesAddress(refusal)).To(Equal(spares)) },
	Entry(nil, "", false),
	Entry(nil, "smtp; 550 5.1.1 <spam@blocked.example>: User unknown", false),
	Entry(nil, "550 5.2.1 This account is disabled", false),
	Entry(nil, "550 5.5.0 No such user here", false),
	Entry(nil, "550 5.1.1 Not found at host 4.2.2.1 or 10.5.7.1", false),
	Entry(nil, "552 5.2.2 Try again", true),
	Entry(nil, "550-5.7.26 Unauthenticated mail is not accepted", true),
	Entry(nil, "5.7.1", true),
	Entry(nil, "554 4.4.7 Message expired", true),
	Entry(nil, "550 5.1.1 Your server is blacklisted", true),
	Entry(nil, "550 Mailbox is full", true),
)
