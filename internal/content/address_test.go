package content_test

import (
	"fmt"
	"math/rand/v2"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
)

var _ = Describe("NormalizeAddress", func() {
	DescribeTable("gives one spelling", func(channel v1alpha1.Channel, address, want string) {
		Expect(content.NormalizeAddress(channel, address, "KR")).To(Equal(want))
		Expect(content.NormalizeAddress(channel, want, "")).To(Equal(want))
	},
		Entry("of a domain in capitals", v1alpha1.ChannelEmail, "Kim+tag@Example.COM", "Kim+tag@example.com"),
		Entry("of an address with a name", v1alpha1.ChannelEmail, "김철수 <kim@example.com>", "kim@example.com"),
		Entry("of a Korean domain", v1alpha1.ChannelEmail, "kim@한국.kr", "kim@xn--3e0b707e.kr"),
		Entry("of a pasted address", v1alpha1.ChannelEmail, "\ufeff kim@example.com\u200b\r\n", "kim@example.com"),
		Entry("of a number for SMS", v1alpha1.ChannelSMS, " 010-1234-5678\n", "+821012345678"),
		Entry("of a number for Alimtalk", v1alpha1.ChannelAlimtalk, "01012345678", "+821012345678"),
		Entry("of a push token", v1alpha1.ChannelPush, " Ab:C_d ", "Ab:C_d"),
		Entry("of a subscription over several lines", v1alpha1.ChannelWebPush, "{\n}\n", "{\n}"),
	)

	It("makes the same of a bare email address as of one in angle brackets, which only the parser reads", func() {
		random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
		word := func(longest int) (text string) {
			const alphabet = "aaabbbzzz000999AZ..--_+"
			for range random.IntN(longest) {
				text += string(alphabet[random.IntN(len(alphabet))])
			}
			return text
		}
		accepted := 0
		for range 20_000 {
			address := strings.Repeat("k", random.IntN(2)*60) + word(8) + "@" + strings.Repeat("example.", random.IntN(2)*23) + word(8)
			bare, bareErr := content.NormalizeEmail(address)
			bracketed, bracketedErr := content.NormalizeEmail("<" + address + ">")
			if bare != bracketed || (bareErr == nil) != (bracketedErr == nil) {
				Fail(fmt.Sprintf("%s gives %q, %v; in brackets %q, %v", address, bare, bareErr, bracketed, bracketedErr))
			}
			if bareErr == nil {
				accepted++
			}
		}
		Expect(accepted).To(BeNumerically("~", 10_000, 8000))
	})

	DescribeTable("names the cause of a refusal, and not the address", func(channel v1alpha1.Channel, address, cause string) {
		_, err := content.NormalizeAddress(channel, address, "KR")
		Expect(err).To(MatchError(ContainSubstring(cause)))
		Expect(err.Error()).NotTo(ContainSubstring("park"))
	},
		Entry("nothing but blanks", v1alpha1.ChannelSMS, " \u200b", "empty"),
		Entry("no @", v1alpha1.ChannelEmail, "park.example.com", "not an email address"),
		Entry("two addresses", v1alpha1.ChannelEmail, "park@example.com, lee@example.com", "write one address"),
		Entry("a second header", v1alpha1.ChannelEmail, "park@example.com\r\nBcc: lee@example.com", "write one address"),
		Entry("Hangul before the @", v1alpha1.ChannelEmail, "park박@example.com", "must be ASCII"),
		Entry("quotes before the @", v1alpha1.ChannelEmail, `"park lee"@example.com`, "needs no quotes"),
		Entry("no domain name", v1alpha1.ChannelEmail, "park@-example.com", "not a domain name"),
		Entry("a long local part", v1alpha1.ChannelEmail, strings.Repeat("park", 17)+"@example.com", "64 before the @"),
		Entry("a long address", v1alpha1.ChannelEmail, "park@"+strings.Repeat("example.", 32)+"com", "254 bytes"),
		Entry("an email address for SMS", v1alpha1.ChannelSMS, "park@example.com", "not a phone number"),
		Entry("a line break in a chat room", v1alpha1.ChannelChat, "park\nlee", "line break"),
	)
})

var _ = DescribeTable("Mask", func(address, want string) {
	Expect(content.Mask(address)).To(Equal(want))
},
	Entry("an email address", "kim@example.com", "k***@example.com"),
	Entry("a phone number", "+821012345678", "***5678"),
	Entry("a short name", "#general", "***"),
	Entry("Hangul, by whole characters", "가나다라마바사아자차", "***사아자차"),
	Entry("a URL with a password", "https://user:secret@example.com/path", "***path"),
	Entry("nothing", "", "***"),
)
