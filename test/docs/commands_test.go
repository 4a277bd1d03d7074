package docs_test

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/pabal-dev/pabal/internal/cli"
	"github.com/pabal-dev/pabal/test/harness"
)

// step is something to type, and the lines that the manual shows in answer.
type step struct {
	script string
	output []string
}

// steps is one for a block of sh, and one for each prompt of a console.
func (b block) steps() (steps []step) {
	if b.language == "sh" {
		return []step{{script: b.text}}
	} else if b.language != "console" {
		return nil
	}
	for line := range strings.Lines(b.text) {
		if typed, prompted := strings.CutPrefix(line, "$ "); prompted {
			steps = append(steps, step{script: typed})
		} else if last := len(steps) - 1; last >= 0 && !isComplete(steps[last].script) {
			steps[last].script += line
		} else if last >= 0 {
			steps[last].output = append(steps[last].output, line)
		}
	}
	return steps
}

func isComplete(script string) bool {
	_, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	return err == nil && !strings.HasSuffix(script, "\\\n")
}

// callsIn returns the words of each command in a script. A variable stands for its own name.
func callsIn(script string) (calls [][]string, err error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	shell := &expand.Config{
		Env:       expand.FuncEnviron(func(name string) string { return name }),
		CmdSubst:  func(io.Writer, *syntax.CmdSubst) error { return nil },
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return "-", nil },
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			words := make([]string, len(call.Args))
			for i, word := range call.Args {
				var wordErr error
				words[i], wordErr = expand.Literal(shell, word)
				err = cmp.Or(err, wordErr)
			}
			calls = append(calls, words)
		}
		return true
	})
	return calls, err
}

// find returns the command that the words after pabal name, and the other words.
func find(words []string) (*cobra.Command, []string, error) {
	root := cli.NewCommand()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	command, rest, err := root.Find(words)
	if err != nil {
		return nil, nil, err
	}
	if command.HasSubCommands() && len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
		return nil, nil, fmt.Errorf("there is no command %s", rest[0])
	}
	command.InitDefaultHelpFlag()
	return command, rest, nil
}

func checkCall(words []string) error {
	command, rest, err := find(words)
	if err != nil {
		return err
	}
	if err := command.ParseFlags(rest); err != nil {
		return err
	}
	return errors.Join(command.ValidateArgs(command.Flags().Args()), command.ValidateRequiredFlags(), command.ValidateFlagGroups())
}

// checkMention is for a command within a sentence, which leaves out values and arguments.
func checkMention(words []string) error {
	command, rest, err := find(words)
	if err != nil {
		return err
	}
	for _, word := range rest {
		word, _, _ = strings.Cut(word, "=")
		if name, isFlag := strings.CutPrefix(word, "--"); isFlag && command.Flag(name) == nil {
			return fmt.Errorf("there is no flag %s", word)
		}
	}
	return nil
}

var mention = regexp.MustCompile(`^pabal [a-z]`)

var _ = It("Every command in the manual is one that pabal takes, with files that exist", func() {
	var found faults
	checked := 0
	for _, p := range pages {
		for _, span := range slices.DeleteFunc(slices.Clone(p.spans), func(span string) bool { return !mention.MatchString(span) }) {
			found.note(p, span, checkMention(strings.Fields(span)[1:]))
		}
		for _, b := range p.blocks {
			for _, s := range b.steps() {
				calls, err := callsIn(s.script)
				found.note(p, s.script, err)
				for _, words := range calls {
					if filepath.Base(words[0]) == "pabal" {
						found.note(p, strings.Join(words, " "), checkCall(words[1:]))
						checked++
					}
					for _, word := range words {
						if strings.HasPrefix(word, "config/") {
							_, err := os.Stat(filepath.Join(harness.Root(), word))
							found.note(p, word, err)
						}
					}
				}
			}
		}
	}
	Expect(found).To(BeEmpty())
	Expect(checked).To(BeNumerically(">", 20))
})
