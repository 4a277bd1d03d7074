package limits_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("A file of recipients", func() {
	// check returns what `pabal send --dry-run` says of a file.
	check := func(file string) string {
		command := team.Command("send", "-n", team.Namespace, "--dry-run", "--channel", "email", "--file", "-", "--template", addTemplate(`"body": "a"`, ""))
		command.Stdin = strings.NewReader(file)
		output, _ := command.CombinedOutput() // A row that fails is an error too.
		return string(output)
	}
	rows := text("email,note\nkim@example.com,%s\nlee@example.com,\n")

	It("fails a row over 512 KiB alone, and is refused for one over 8 MiB", func() {
		Expect(check(rows(511 * kib))).To(ContainSubstring("2 would be sent, 0 would fail"))
		Expect(check(rows(512 * kib))).To(ContainSubstring("1 would be sent, 1 would fail"))
		Expect(check(rows(8*mib - kib))).To(ContainSubstring("1 would be sent, 1 would fail"))
		Expect(check(rows(9 * mib))).To(And(ContainSubstring("8 MiB"), Not(ContainSubstring("would be sent"))))
	})

	It("has at most 20 title rows", func() {
		Expect(check(strings.Repeat("June\n", 20) + rows(1))).To(ContainSubstring("2 would be sent, 0 would fail"))
		Expect(check(strings.Repeat("June\n", 21) + rows(1))).To(ContainSubstring("--to-column"))
	})
})
